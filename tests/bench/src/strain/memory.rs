//! The peak of resident memory beyond idle, as a multiple of the data.

use std::path::Path;

use anyhow::Result;
use futures_util::future::try_join_all;

use super::app::{App, SUCCESS, step_with};
use super::plugin::WAITS;
use super::{ARGUMENT_BYTES, RESULT_BYTES, list_of, row, start};
use crate::host::Host;

const TARGET: f64 = 5.0;
const ALL_ARGUMENT_BYTES: usize = 20 * ARGUMENT_BYTES;
const READERS: usize = 16;

/// Each job's step is with its plugin, so both the job and the call hold the arguments.
pub async fn of_arguments(binary: &Path, folder: &Path, count: usize, item: &str) -> Result<()> {
    let (host, mut plugin) = start(binary, folder).await?;
    let mut app = App::connect(&host).await?;
    app.job_with_results(1, 100).await?;
    let idle = host.process.resident_mib()?;
    let (mut jobs, list) = (Vec::new(), list_of(item, ALL_ARGUMENT_BYTES / count));
    for _ in 0..count {
        jobs.push(app.start_job(&[step_with(WAITS, &list)]).await?);
    }
    plugin.until_waiting(count).await?;
    report(
        &format!("20 MB of arguments in {count} waiting jobs, as lists of `{item}`"),
        &host,
        idle,
        ALL_ARGUMENT_BYTES,
    )?;
    host.process.kill().await?;

    let (host, mut plugin) = start(binary, folder).await?;
    let mut apps = App::many(&host, count).await?;
    let resumed = apps.iter_mut().zip(&jobs).map(|(app, job)| app.call("resume_job", job, SUCCESS));
    try_join_all(resumed).await?;
    plugin.until_waiting(count).await?;
    report("The same after a kill, resumed at once", &host, idle, ALL_ARGUMENT_BYTES)
}

/// The host is started again first, so that the reading finds no memory that the job has freed.
pub async fn of_reading(binary: &Path, folder: &Path, results: usize) -> Result<()> {
    let bytes = 2 * RESULT_BYTES;
    let (host, _plugin) = start(binary, folder).await?;
    let mut app = App::connect(&host).await?;
    let small = app.job_with_results(results, 100).await?;
    let large = app.job_with_results(results, bytes / results).await?;
    host.process.kill().await?;

    let (host, _plugin) = start(binary, folder).await?;
    let mut apps = App::many(&host, READERS).await?;
    let mut read = async |job: &str| {
        try_join_all(apps.iter_mut().map(|app| app.call("get_job", job, "completed"))).await
    };
    read(&small).await?;
    let idle = host.process.resident_mib()?;
    host.process.forget_peak()?;
    read(&large).await?;
    report(&format!("16 `get_job` at once, on 500 KB in {results} results"), &host, idle, bytes)
}

fn report(what: &str, host: &Host, idle_mib: f64, data_bytes: usize) -> Result<()> {
    let [peak, left] = [host.process.peak_mib()?, host.process.resident_mib()?];
    let [peak, left] = [peak - idle_mib, left - idle_mib];
    let times = peak * 1024.0 * 1024.0 / data_bytes as f64;
    let measured = format!("{times:.1} ×: {peak:.1} MiB at the peak, {left:.1} afterwards");
    row(&format!("Memory: {what}"), &format!("{TARGET} × the data"), &measured, times <= TARGET);
    Ok(())
}
