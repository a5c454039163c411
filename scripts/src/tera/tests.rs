use super::*;

const HOSTILE: &str = "<!channel> \"a\" & b_c\n@here x@y";

fn render(text: &str, escape: Escape) -> Result<String, TemplateError> {
    let mut context = Context::new();
    context.insert("data", HOSTILE);
    Engine::default().compile(text)?.render(&context, escape)
}

#[test]
fn data_is_escaped_for_its_field_and_the_authors_markup_is_not() {
    for (markup, expected) in [
        (Markup::Plain, HOSTILE),
        (Markup::Slack, "&lt;!channel&gt; \"a\" &amp; b_c\n@here x@y"),
        (Markup::Html, "&lt;!channel&gt; &quot;a&quot; &amp; b_c\n@here x@y"),
        (Markup::Telegram, "<!channel> \"a\" & b\\_c\n@here x@y"),
        (Markup::Chat, "<\u{200b}!channel> \"a\" & b_c\n@\u{200b}here x@y"),
    ] {
        let printed = render("<b>{{ data }}", Escape::text(markup)).unwrap();
        assert_eq!(printed, format!("<b>{expected}"));
    }
}

#[test]
fn a_json_field_stays_valid_with_or_without_json_encode() {
    let template = r#"["{{ data }}", {{ data | json_encode }}]"#;
    let printed = render(template, Escape::json(Markup::Slack)).unwrap();
    let expected = Markup::Slack.apply(HOSTILE);
    assert_eq!(serde_json::from_str::<[String; 2]>(&printed).unwrap(), [&*expected; 2]);
}

#[test]
fn json_encode_does_not_open_a_way_around_escaping() {
    let printed = render("{{ data | json_encode }}", Escape::text(Markup::Slack)).unwrap();
    assert!(printed.starts_with("\"&lt;!channel"), "{printed}");
}

#[test]
fn html_filters_escape_once() {
    let printed = render("{{ data | escape_html | newlines_to_br }}", Escape::text(Markup::Html));
    assert_eq!(printed.unwrap(), "&lt;!channel&gt; &quot;a&quot; &amp; b_c<br>@here x@y");
}

#[test]
fn guarding_loops_changes_no_output() {
    let template = "{% for n in [1, 2] -%} {{ n }} {%- endfor %}{% raw %}{% endfor %}{% endraw %}";
    assert_eq!(render(template, Escape::NONE).unwrap(), "12{% endfor %}");
}

#[test]
fn runaway_templates_are_stopped() {
    let nest = |body: &str| {
        let open = "{% for n in many %}".repeat(3);
        format!("{{% set many = range(end=9999) %}}{open}{body}{}", "{% endfor %}".repeat(3))
    };
    let loud = render(&nest("{{ data }}"), Escape::NONE).unwrap_err();
    assert!(loud.message.contains("prints more than"), "{loud}");

    let silent = render(&nest(""), Escape::NONE).unwrap_err();
    assert!(silent.message.contains("ran for more than"), "{silent}");
}

#[test]
fn errors_carry_their_position() {
    for (template, position) in [("ok\n{{ data | nope }}", (2, 11)), ("\n\n {{ absent }}", (3, 5))]
    {
        assert_eq!(render(template, Escape::NONE).unwrap_err().position, Some(position));
    }
}
