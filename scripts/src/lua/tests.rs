use serde_json::{Value, json};

use super::Script;
use crate::ScriptError;

fn run(text: &str, open_libraries: bool) -> Result<Value, ScriptError> {
    Script::compile(text, open_libraries)?.eval(&[], &Value::Null)
}

#[test]
fn an_object_passes_through_unchanged() {
    let object = json!({"list": [], "map": {}, "big": 9_007_199_254_740_993_i64, "all": [1, 1.5, "a", true]});
    let script = Script::compile("return obj", false).unwrap();
    assert_eq!(script.eval(&[("obj", &object)], &object), Ok(object));
}

#[test]
fn string_and_math_need_open_libraries() {
    let text = "return string.format('%s %d', nil, math.floor(2.5))";
    assert_eq!(run(text, true), Ok(json!("nil 2")));
    assert!(run(text, false).is_err());
    assert_eq!(
        run("return table.concat({require('os').date('!%Y', 0)})", false),
        Ok(json!("1970"))
    );
}

#[test]
fn nothing_reaches_the_host_even_with_open_libraries() {
    let names =
        "io or debug or package or os.execute or os.getenv or os.exit or dofile or loadstring";
    assert_eq!(run(&format!("return {names}"), true), Ok(Value::Null));
    assert!(run("return require('io')", true).is_err());
}

#[test]
fn runaway_scripts_are_stopped() {
    let spin = "function() while true do end end";
    for text in [
        "while true do end",
        &format!("while true do pcall({spin}) end"),
        &format!("xpcall({spin}, {spin})"),
        "local function f() return 1 + f() end return f()",
        "local function f() pcall(f) error('deep') end return f()",
        "local s = 'x' while true do s = s .. s end",
        "local t = {} t.t = t return t",
        "local t = {} for i = 1, 60 do t = {t, t} end return t",
    ] {
        assert!(run(text, true).is_err(), "{text}");
    }
}

#[test]
fn errors_can_be_caught_and_name_their_line() {
    let caught = "return {xpcall(function() error('no', 0) end, function(e) return e .. '!' end)}";
    assert_eq!(run(caught, false), Ok(json!([false, "no!"])));
    assert!(run("\nreturn missing.field", false).unwrap_err().to_string().starts_with("script:2:"));
    assert!(Script::compile("return return", false).is_err());
}

#[test]
fn goto_works_beside_what_only_5_1_has() {
    let text = r#"
        local sum = 0
        for _, n in ipairs({1, 2, 3}) do
            if n == 2 then goto continue end
            local twice = 2 * n
            sum = sum + twice
            ::continue::
        end
        setmetatable({}, {__gc = function() while true do end end})
        return {sum .. "", table.getn({unpack({1, 2})}), "a\.b\\.\n"}"#;

    let result = super::Script::compile(text, true).unwrap().eval(&[], &serde_json::Value::Null);
    assert_eq!(result.unwrap(), serde_json::json!(["8", 2, "a.b\\.\n"]));
}
