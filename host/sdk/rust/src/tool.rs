use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Capability};

/// What a tool's handler returns. `?` takes any error, and `Err("…".into())` any text.
///
/// The assistant reads the error, so name the cause and the next step.
pub type ToolResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The arguments of a tool that takes none.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct NoArgs {}

type Handler = dyn Fn(Value, Call) -> BoxFuture<'static, ToolResult<Value>> + Send + Sync;

/// Something that the assistant or a job can call.
///
/// The handler is an async function of the arguments and a [`Call`]. The arguments' type is the
/// tool's schema, and the doc comments on its fields are what the assistant reads about them.
///
/// A handler that ends within a second is answered as a quick tool, and any other as a
/// long-running one, which has no time limit. One that panics fails its call and nothing else.
/// Handlers share the runtime with the connection, so they must not block it.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub(crate) name: String,
    description: String,
    input_schema: Value,
    read_only: bool,
    destructive: bool,
    capabilities: Vec<Capability>,
    #[serde(skip)]
    pub(crate) handler: Arc<Handler>,
}

impl Tool {
    /// A tool that only looks.
    ///
    /// `name` is 3 to 64 characters of `a-z0-9_`. All plugins share one namespace, so prefix it.
    pub fn read_only<A, R, F>(
        name: &str,
        description: &str,
        handler: impl Fn(A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = ToolResult<R>> + Send + 'static,
    {
        Self { read_only: true, ..Self::acting(name, description, &[], handler) }
    }

    /// A tool that changes something. Declare all that it may do: a change in the game that none
    /// of its `capabilities` explains suspends the plugin.
    pub fn acting<A, R, F>(
        name: &str,
        description: &str,
        capabilities: &[Capability],
        handler: impl Fn(A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = ToolResult<R>> + Send + 'static,
    {
        let handler = move |args, call| {
            let work = serde_json::from_value(args).map(|args| handler(args, call));
            async move {
                let work = work.map_err(|error| format!("The arguments do not fit: {error}."))?;
                Ok(serde_json::to_value(work.await?)?)
            }
            .boxed()
        };
        Self {
            name: name.into(),
            description: description.into(),
            input_schema: schema_of::<A>(),
            read_only: false,
            destructive: false,
            capabilities: capabilities.into(),
            handler: Arc::new(handler),
        }
    }

    /// Hints to the assistant that an acting tool cannot be undone. It changes no permission.
    #[must_use]
    pub fn destructive(self) -> Self {
        Self { destructive: true, ..self }
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tool").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Without `$ref`s where it can do without, since some AI apps do not follow them.
fn schema_of<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("title");
    schema.to_value()
}
