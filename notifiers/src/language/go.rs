//! The `time`, `strings`, `repo` and `sync` packages that Argo CD gives to Go templates.

use argosy_scripts::gotemplate::{Time, Value};
use serde_json::Value as Json;

use super::helpers::{app_details, operation_info};
use super::{Commit, Facts};
use crate::fields::Fields;
use crate::repository::{full_name, https_url, query_escape};

const RFC3339: &str = "2006-01-02T15:04:05Z07:00";
const LAYOUTS: [(&str, &str); 19] = [
    ("Layout", "01/02 03:04:05PM '06 -0700"),
    ("ANSIC", "Mon Jan _2 15:04:05 2006"),
    ("UnixDate", "Mon Jan _2 15:04:05 MST 2006"),
    ("RubyDate", "Mon Jan 02 15:04:05 -0700 2006"),
    ("RFC822", "02 Jan 06 15:04 MST"),
    ("RFC822Z", "02 Jan 06 15:04 -0700"),
    ("RFC850", "Monday, 02-Jan-06 15:04:05 MST"),
    ("RFC1123", "Mon, 02 Jan 2006 15:04:05 MST"),
    ("RFC1123Z", "Mon, 02 Jan 2006 15:04:05 -0700"),
    ("RFC3339", RFC3339),
    ("RFC3339Nano", "2006-01-02T15:04:05.999999999Z07:00"),
    ("Kitchen", "3:04PM"),
    ("Stamp", "Jan _2 15:04:05"),
    ("StampMilli", "Jan _2 15:04:05.000"),
    ("StampMicro", "Jan _2 15:04:05.000000"),
    ("StampNano", "Jan _2 15:04:05.000000000"),
    ("DateTime", "2006-01-02 15:04:05"),
    ("DateOnly", "2006-01-02"),
    ("TimeOnly", "15:04:05"),
];
const NANOSECONDS: [(&str, i64); 6] = [
    ("Nanosecond", 1),
    ("Microsecond", 1_000),
    ("Millisecond", 1_000_000),
    ("Second", 1_000_000_000),
    ("Minute", 60_000_000_000),
    ("Hour", 3_600_000_000_000),
];

pub(crate) fn go_layout(name: &str) -> Option<&'static str> {
    LAYOUTS.into_iter().find(|(known, _)| *known == name).map(|(_, layout)| layout)
}

pub(super) fn packages(app: &Json) -> [(&'static str, Value); 4] {
    let strings = [
        ("ReplaceAll", of_texts(|[text, old, new]| Ok(text.replace(old, new).into()))),
        ("ToUpper", of_texts(|[text]| Ok(text.to_uppercase().into()))),
        ("ToLower", of_texts(|[text]| Ok(text.to_lowercase().into()))),
    ];
    [("time", time()), ("strings", Value::map(strings)), ("repo", repo(app)), ("sync", sync(app))]
}

fn of_texts<const N: usize>(
    run: impl Fn([&str; N]) -> Result<Value, String> + Send + Sync + 'static,
) -> Value {
    Value::function(move |arguments| {
        let texts: Option<Vec<_>> = arguments.iter().map(Value::as_str).collect();
        run(texts
            .and_then(|texts| texts.try_into().ok())
            .ok_or_else(|| format!("it takes {N} string(s)"))?)
    })
}

fn time() -> Value {
    let functions = [
        ("Now", of_texts(|[]| Ok(Facts::current().now.into()))),
        ("Parse", of_texts(|[text]| Time::parse(RFC3339, text).map(Value::Time))),
    ];
    let layouts = LAYOUTS.map(|(name, layout)| (name, layout.into()));
    let durations = NANOSECONDS.map(|(name, length)| (name, Value::Duration(length)));
    Value::map(functions.into_iter().chain(layouts).chain(durations))
}

fn repo(app: &Json) -> Value {
    let details = app_details(app);
    Value::map([
        ("RepoURLToHTTPS", of_texts(|[url]| Ok(https_url(url).into()))),
        ("FullNameByRepoURL", of_texts(|[url]| Ok(full_name(url).into()))),
        ("QueryEscape", of_texts(|[text]| Ok(query_escape(text).into()))),
        ("GetCommitMetadata", of_texts(|[revision]| Facts::current().commit(revision).map(commit))),
        ("GetAppDetails", of_texts(move |[]| Ok(with_helm_methods(&details)))),
    ])
}

fn commit(Commit { author, date, message, tags }: Commit) -> Value {
    Value::map([
        ("Author", author.into()),
        ("Date", date.into()),
        ("Message", message.into()),
        ("Tags", Value::strings(tags)),
    ])
}

fn with_helm_methods(details: &Json) -> Value {
    let (whole, helm) = (Value::from(details), Value::from(&details["Helm"]));
    for (method, list, field) in [
        ("GetParameterValueByName", "Parameters", "Value"),
        ("GetFileParameterPathByName", "FileParameters", "Path"),
    ] {
        let list = details["Helm"][list].clone();
        let find = move |name: &str| {
            Fields(&list)
                .items()
                .find(|item| item.text("Name") == name)
                .map(|item| item.text(field))
        };
        helm.insert(method, of_texts(move |[name]| Ok(find(name).unwrap_or_default().into())));
    }

    whole.insert("Helm", helm);
    whole
}

fn sync(app: &Json) -> Value {
    let operations = serde_json::json!({
        "operation": app["operation"],
        "status": {"operationState": {"operation": app["status"]["operationState"]["operation"]}},
    });
    let info = move |arguments: &[Value]| {
        let name = arguments
            .get(1)
            .and_then(Value::as_str)
            .ok_or("it takes the Application and a name")?;
        operation_info(&operations, name)
            .map(Value::from)
            .ok_or_else(|| format!("the operation has no info item {name:?}"))
    };
    Value::map([("GetInfoItem", Value::function(info))])
}
