//! Elements from the administrator's own code: an HTTP service, or a Rhai script.

use std::time::Duration;

use argosy_model::{ConfigMap, PluginGenerator};
use argosy_scripts::rhai::Sandbox;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::{Input, Reading, clusters::registrations};
use crate::{
    blocking,
    element::Elements,
    error::{GeneratorError, shortened},
    params::{Integers, Params},
    scm::{Api, Authorization, Trust, secret_key},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_TIMEOUT: Duration = Duration::from_mins(10);

pub(super) async fn generate(
    reading: &mut Reading<'_>,
    spec: &PluginGenerator,
) -> Result<Elements, GeneratorError> {
    let name = &spec.config_map_ref.name;
    let definition = reading.control_config_map(name)?;
    let input = json!(spec.input.parameters);
    let invalid = |problem| Err(GeneratorError::invalid(format!("ConfigMap {name} {problem}")));
    let (output, integers) = match (definition.data.get("baseUrl"), definition.data.get("script")) {
        (Some(url), None) => (call(reading, &definition, url, &input).await?, Integers::AsFloats),
        (None, Some(script)) => (run(reading, name, script, &input).await?, Integers::KeepDigits),
        (None, None) => return invalid("has neither baseUrl nor script"),
        (Some(_), Some(_)) => return invalid("has both baseUrl and script"),
    };

    let Value::Array(items) = output else {
        return invalid("defines a plugin that did not return an array of maps");
    };

    let mut echoed = json!({"input": {"parameters": input}});
    Integers::KeepDigits.convert(&mut echoed);
    let mut elements = Elements::default();
    for (index, mut item) in items.into_iter().enumerate() {
        let name =
            format!("element {} of plugin {name} {}", index + 1, shortened(&item.to_string(), 100));
        if item.is_object() {
            integers.convert(&mut item);
            let mut params = Params::shaped(reading.shape(), item);
            params.set("generator", echoed.clone());
            elements.push(name, Ok(params));
        } else {
            elements.push(name, Err(GeneratorError::invalid("it is not a map")));
        }
    }

    Ok(elements)
}

async fn run(
    reading: &mut Reading<'_>,
    name: &str,
    script: &str,
    input: &Value,
) -> Result<Value, GeneratorError> {
    reading.depend_on(Input::Clusters);
    let clusters = json!(registrations(reading.evaluation.config));
    let (script, input) = (script.to_owned(), input.clone());
    blocking(move || {
        Sandbox::new().compile(&script)?.eval(&[("input", &input), ("clusters", &clusters)])
    })
    .await
    .map_err(|error| GeneratorError::invalid(format!("script of ConfigMap {name}: {error}")))
}

async fn call(
    reading: &mut Reading<'_>,
    definition: &ConfigMap,
    url: &str,
    input: &Value,
) -> Result<Value, GeneratorError> {
    reading.evaluation.expander.may_call("a plugin's service")?;
    let authorization = Authorization::bearer(Some(token(reading, definition)?));
    let api = Api::new(reading, url, authorization, &Trust::default())?;
    let set = &reading.evaluation.set.metadata.name;
    let request = json!({"applicationSetName": set, "input": {"parameters": input}});
    let mut reply = api.post("api/v1/getparams.execute", &request, timeout(definition)?).await?;

    // Go services encode an empty list as null. A reply without the field is no answer at all.
    match reply.pointer_mut("/output/parameters").map(Value::take) {
        Some(Value::Null) => Ok(json!([])),
        Some(parameters) => Ok(parameters),
        None => Err(GeneratorError::invalid("the plugin's reply has no output.parameters")),
    }
}

fn token(reading: &mut Reading, definition: &ConfigMap) -> Result<SecretString, GeneratorError> {
    let reference = definition.data.get("token").and_then(|token| token.trim().strip_prefix('$'));
    let reference = reference.ok_or_else(|| {
        let name = &definition.metadata.name;
        GeneratorError::invalid(format!(
            "the token of ConfigMap {name} must be $KEY or $SECRET:KEY"
        ))
    })?;

    let (secret, key) = reference.split_once(':').unwrap_or(("argocd-secret", reference));
    secret_key(&*reading.control_secret(secret)?, key)
}

fn timeout(definition: &ConfigMap) -> Result<Duration, GeneratorError> {
    match definition.data.get("requestTimeout").map(|text| text.trim().parse()) {
        None | Some(Ok(0)) => Ok(DEFAULT_TIMEOUT),
        Some(Ok(seconds)) => Ok(Duration::from_secs(seconds).min(LONGEST_TIMEOUT)),
        Some(Err(_)) => Err(GeneratorError::invalid(format!(
            "requestTimeout of ConfigMap {} is not a number of seconds",
            definition.metadata.name
        ))),
    }
}
