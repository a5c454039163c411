//! What `expr`'s functions and Argo CD's helpers are in Rhai.
//!
//! `$0`, `$1`... stand for the arguments; a method's `$0` is its receiver. `$f` is a predicate, and
//! comes last. A form is an operand as it stands, so it brings its own parentheses.

/// A name, how many arguments it takes, and its form.
type Form = (&'static str, usize, &'static str);

pub(super) const FUNCTIONS: &[Form] = &[
    ("all", 2, "$0.all($f)"),
    ("any", 2, "$0.some($f)"),
    ("none", 2, "(!$0.some($f))"),
    ("one", 2, "($0.filter($f).len() == 1)"),
    ("filter", 2, "$0.filter($f)"),
    ("map", 2, "$0.map($f)"),
    ("count", 1, "$0.filter(|flag| flag).len()"),
    ("count", 2, "$0.filter($f).len()"),
    ("find", 2, "$0.find($f)"),
    ("findLast", 2, "$0.filter($f).get(-1)"),
    ("findIndex", 2, "$0.index_of($f)"),
    ("sum", 1, "$0.reduce(|total, next| total + next, 0)"),
    ("sum", 2, "$0.map($f).reduce(|total, next| total + next, 0)"),
    ("mean", 1, "($0.reduce(|total, next| total + next, 0.0) / $0.len())"),
    ("len", 1, "$0.len()"),
    ("first", 1, "$0.get(0)"),
    ("last", 1, "$0.get(-1)"),
    ("get", 2, "$0?.get($1)"),
    ("take", 2, "slice($0, 0, $1)"),
    ("concat", 2, "($0 + $1)"),
    ("concat", 3, "($0 + $1 + $2)"),
    ("reverse", 1, "({ let list = $0; list.reverse(); list })"),
    ("sort", 1, "({ let list = $0; list.sort(); list })"),
    ("uniq", 1, "$0.reduce(|kept, next| if next in kept { kept } else { kept + [next] }, [])"),
    ("join", 1, r#"$0.join("")"#),
    ("join", 2, "$0.join($1)"),
    ("keys", 1, "$0.keys()"),
    ("values", 1, "$0.values()"),
    ("upper", 1, "$0.to_upper()"),
    ("lower", 1, "$0.to_lower()"),
    ("trim", 1, "$0.trimmed()"),
    ("trimPrefix", 2, "(if $0.starts_with($1) { slice($0, $1.len(), ()) } else { $0 })"),
    ("trimSuffix", 2, "(if $0.ends_with($1) { slice($0, 0, $0.len() - $1.len()) } else { $0 })"),
    ("split", 2, "$0.split($1)"),
    ("split", 3, "$0.split($1, $2)"),
    ("replace", 3, "$0.split($1).join($2)"),
    ("indexOf", 2, "$0.index_of($1)"),
    ("hasPrefix", 2, "$0.starts_with($1)"),
    ("hasSuffix", 2, "$0.ends_with($1)"),
    ("abs", 1, "abs($0)"),
    ("ceil", 1, "ceiling($0 * 1.0)"),
    ("floor", 1, "floor($0 * 1.0)"),
    ("round", 1, "round($0 * 1.0)"),
    ("min", 1, "$0.reduce(|least, next| min(least ?? next, next))"),
    ("max", 1, "$0.reduce(|most, next| max(most ?? next, next))"),
    ("min", 2, "min($0, $1)"),
    ("max", 2, "max($0, $1)"),
    ("int", 1, r#"(if type_of($0) == "string" { parse_int($0) } else { to_int($0) })"#),
    ("float", 1, r#"(if type_of($0) == "string" { parse_float($0) } else { $0 * 1.0 })"#),
    ("string", 1, r#"($0 ?? "<nil>").to_string()"#),
    ("type", 1, r#"(#{"()": "nil", "i64": "int", "f64": "float"}[type_of($0)] ?? type_of($0))"#),
    ("toJSON", 1, "to_json($0)"),
    ("fromJSON", 1, "parse_json($0)"),
    ("toBase64", 1, "base64_encode($0)"),
    ("fromBase64", 1, "base64_decode($0)"),
    ("now", 0, "now()"),
    ("date", 1, r#"parse_time(if $0.len() == 10 { $0 + "T00:00:00Z" } else { $0 })"#),
    ("duration", 1, "duration($0)"),
    ("time.Now", 0, "now()"),
    ("time.Parse", 1, "parse_time($0)"),
    ("strings.ReplaceAll", 3, "$0.split($1).join($2)"),
    ("strings.ToUpper", 1, "$0.to_upper()"),
    ("strings.ToLower", 1, "$0.to_lower()"),
    ("sync.GetInfoItem", 2, "operation_info($0, $1)"),
    ("repo.RepoURLToHTTPS", 1, "repo_https_url($0)"),
    ("repo.FullNameByRepoURL", 1, "repo_name($0)"),
    ("repo.QueryEscape", 1, "url_encode($0)"),
    ("repo.GetCommitMetadata", 1, "commit_at($0)"),
    ("repo.GetAppDetails", 0, "app_details(app)"),
];

/// The receiver counts as an argument.
pub(super) const METHODS: &[Form] = &[
    ("Add", 2, "($0 + $1)"),
    ("Sub", 2, "($0 - $1)"),
    ("Before", 2, "($0 < $1)"),
    ("After", 2, "($0 > $1)"),
    ("Equal", 2, "($0 == $1)"),
    ("Truncate", 2, "($0 - $0 % $1)"),
    ("UTC", 1, "$0"),
    ("Local", 1, "$0"),
    ("Unix", 1, "$0"),
    ("Format", 2, "format_go_time($0, $1)"),
    ("Year", 1, r#"parse_int(format_time($0, "%Y"))"#),
    ("Month", 1, r#"parse_int(format_time($0, "%m"))"#),
    ("Day", 1, r#"parse_int(format_time($0, "%d"))"#),
    ("YearDay", 1, r#"parse_int(format_time($0, "%j"))"#),
    ("Weekday", 1, r#"parse_int(format_time($0, "%w"))"#),
    ("Weekday.String", 1, r#"format_time($0, "%A")"#),
    ("Month.String", 1, r#"format_time($0, "%B")"#),
    ("Hour", 1, r#"hour($0, "UTC")"#),
    ("Minute", 1, r#"parse_int(format_time($0, "%M"))"#),
    ("Second", 1, r#"parse_int(format_time($0, "%S"))"#),
    ("Hours", 1, "($0 / 3600.0)"),
    ("Minutes", 1, "($0 / 60.0)"),
    ("Seconds", 1, "$0"),
    ("Milliseconds", 1, "($0 * 1000)"),
    ("Abs", 1, "abs($0)"),
    ("GetParameterValueByName", 2, r#"($0.Parameters.find(|one| one.Name == $1)?.Value ?? "")"#),
    (
        "GetFileParameterPathByName",
        2,
        r#"($0.FileParameters.find(|one| one.Name == $1)?.Path ?? "")"#,
    ),
];

/// Puts the arguments into a form.
pub(crate) fn fill(form: &str, arguments: &[String]) -> String {
    let mut pieces = form.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let (mark, rest) = piece.split_at(1);
        let argument = mark.parse().map_or(arguments.last(), |n: usize| arguments.get(n));
        text + argument.map_or("", String::as_str) + rest
    })
}

/// A constant of Go's `time` package.
pub(super) fn time_constant(name: &str) -> Option<String> {
    let seconds = match name {
        "Hour" => "3600",
        "Minute" => "60",
        "Second" => "1",
        "Millisecond" => "1e-3",
        "Microsecond" => "1e-6",
        "Nanosecond" => "1e-9",
        _ => return crate::language::go_layout(name).map(|layout| format!("{layout:?}")),
    };
    Some(seconds.to_owned())
}
