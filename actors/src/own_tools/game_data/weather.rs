//! Eorzea's time and weather.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xivmcp_messages::Refusal;
use xivmcp_messages::tool::UsableIn;
use xivmcp_messages::wire::readings;

use super::read_only_spec;
use super::reply::read;
use crate::own_tools::navigation::find_zone;
use crate::own_tools::{OwnCall, OwnTool, ToolSpec};

/// This one, and about three hours ahead.
const PERIODS: u8 = 9;
const PERIOD_SECONDS: i64 = readings::GetWeather::PERIOD_SECONDS;
const EORZEA_MINUTES_PER_PERIOD: i64 = 8 * 60;

/// The time of day in Eorzea, which follows from the real time alone: `16:05`.
pub fn eorzea_time(at: Timestamp) -> String {
    let minutes = (at.as_second() * EORZEA_MINUTES_PER_PERIOD / PERIOD_SECONDS).rem_euclid(24 * 60);
    format!("{:02}:{:02}", minutes / 60, minutes % 60)
}

#[derive(Deserialize, JsonSchema)]
pub struct GetWeather {
    /// Name or id. Default: here.
    zone: Option<String>,
}

impl OwnTool for GetWeather {
    const SPEC: ToolSpec = read_only_spec(
        "get_weather",
        UsableIn::AnyJob,
        "Eorzea time, and a zone's weather now and for the next three real hours.",
    );

    async fn run(self, call: OwnCall) -> Result<Value, Refusal> {
        let link = &call.ports.game;
        let zone = find_zone(link, self.zone.as_deref()).await?.place;
        let request = readings::GetWeather { zone_id: zone.id, periods: PERIODS };
        let mut names = read(link, &request, "the weather").await?.weather.into_iter();
        let now = call.ports.env.clock.now();
        let weather = names.next();
        let forecast = (1..PERIODS).zip(names).filter_map(|(ahead, weather)| {
            let period = now.as_second().div_euclid(PERIOD_SECONDS) + i64::from(ahead);
            let from = Timestamp::from_second(period * PERIOD_SECONDS).ok()?;
            let minutes = from.as_second().abs_diff(now.as_second()).div_ceil(60);
            Some(json!({
                "weather": weather, "from": from, "eorzeaTime": eorzea_time(from), "inMinutes": minutes,
            }))
        });
        Ok(json!({
            "zone": zone, "eorzeaTime": eorzea_time(now), "weather": weather,
            "forecast": forecast.collect::<Value>(),
        }))
    }
}
