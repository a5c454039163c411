//! Go's time layouts, which spell out the reference time `Mon Jan 2 15:04:05 MST 2006`.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{FixedOffset, Timelike};

use super::Time;

pub(super) const RFC3339_NANO: &str = "2006-01-02T15:04:05.999999999Z07:00";

/// The parts that strftime has too. Longer spellings come before their prefixes.
const FIELDS: [(&str, &str); 22] = [
    ("January", "%B"),
    ("Jan", "%b"),
    ("Monday", "%A"),
    ("Mon", "%a"),
    ("2006", "%Y"),
    ("002", "%j"),
    ("__2", "%_j"),
    ("01", "%m"),
    ("02", "%d"),
    ("03", "%I"),
    ("04", "%M"),
    ("05", "%S"),
    ("06", "%y"),
    ("15", "%H"),
    ("_2", "%e"),
    ("1", "%-m"),
    ("2", "%-d"),
    ("3", "%-I"),
    ("4", "%-M"),
    ("5", "%-S"),
    ("PM", "%p"),
    ("pm", "%P"),
];
const OFFSETS: [&str; 5] = ["07:00:00", "070000", "07:00", "0700", "07"];

enum Part<'a> {
    Field(&'static str),
    /// With its leading `-`, or `Z` if UTC is written as that letter.
    Offset(&'a str),
    ZoneName,
    /// A separator, then zeros for a fixed width or nines for no trailing zeros.
    Fraction(&'a str),
    Literal(&'a str),
}

fn parts(mut layout: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let (part, length) = first_part(layout)?;
        layout = &layout[length..];
        Some(part)
    })
}

fn first_part(layout: &str) -> Option<(Part<'_>, usize)> {
    let first = layout.chars().next()?;
    let after = &layout[first.len_utf8()..];
    let digits = &after[..after.len() - after.trim_start_matches(char::is_numeric).len()];
    let is_fraction = |digit| !digits.is_empty() && digits.chars().all(|other| other == digit);
    let field = FIELDS.into_iter().find(|(spelling, _)| {
        let Some(rest) = layout.strip_prefix(spelling) else { return false };
        let inside_word =
            matches!(*spelling, "Jan" | "Mon") && rest.starts_with(char::is_lowercase);
        !inside_word && !layout.starts_with("_2006")
    });

    let offset = OFFSETS.into_iter().find(|spelling| after.starts_with(spelling));
    Some(match (first, field, offset) {
        (_, Some((spelling, strftime)), _) => (Part::Field(strftime), spelling.len()),
        ('-' | 'Z', _, Some(offset)) => (Part::Offset(&layout[..=offset.len()]), offset.len() + 1),
        ('.' | ',', ..) if is_fraction('0') || is_fraction('9') => {
            (Part::Fraction(&layout[..=digits.len()]), digits.len() + 1)
        }
        _ if layout.starts_with("MST") => (Part::ZoneName, 3),
        _ => (Part::Literal(&layout[..first.len_utf8()]), first.len_utf8()),
    })
}

pub(super) fn format(time: &Time, layout: &str) -> String {
    let offset = time.at.offset().local_minus_utc();
    let text = |part| match part {
        Part::Field(strftime) => time.at.format(strftime).to_string(),
        Part::Offset(spelling) => format_offset(offset, spelling),
        Part::ZoneName => {
            time.zone.as_deref().map_or_else(|| format_offset(offset, "-0700"), Into::into)
        }
        Part::Fraction(spelling) => format_fraction(time.at.nanosecond(), spelling),
        Part::Literal(text) => text.to_owned(),
    };
    parts(layout).map(text).collect()
}

fn format_offset(seconds: i32, spelling: &str) -> String {
    if seconds == 0 && spelling.starts_with('Z') {
        return "Z".into();
    }

    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    let colon = if spelling.contains(':') { ":" } else { "" };
    let full =
        format!("{sign}{:02}{colon}{:02}{colon}{:02}", size / 3600, size / 60 % 60, size % 60);
    full[..spelling.len()].to_owned()
}

fn format_fraction(nanoseconds: u32, spelling: &str) -> String {
    let full = format!("{}{nanoseconds:09}", &spelling[..1]);
    let cut = &full[..spelling.len().min(full.len())];
    let trimmed = cut.trim_end_matches('0').trim_end_matches(['.', ',']);
    if spelling.ends_with('9') { trimmed } else { cut }.to_owned()
}

pub(super) fn parse(layout: &str, text: &str) -> Option<Time> {
    let mut reader = Reader { rest: text, parsed: Parsed::new(), offset: None, zone: None };
    parts(layout).try_for_each(|part| reader.read(&part))?;
    reader.finish()
}

struct Reader<'a> {
    rest: &'a str,
    parsed: Parsed,
    offset: Option<i32>,
    zone: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, part: &Part) -> Option<()> {
        match *part {
            Part::Field(strftime) => self.field(strftime)?,
            Part::Offset(spelling) if spelling.starts_with('Z') && self.rest.starts_with('Z') => {
                self.take(1)?;
            }
            Part::Offset(spelling) => self.offset = Some(read_offset(self.take(spelling.len())?)?),
            Part::ZoneName => {
                let after = self.rest.trim_start_matches(char::is_uppercase);
                self.zone =
                    Some(self.take(self.rest.len() - after.len()).filter(|name| name.len() > 2)?);
            }
            Part::Fraction(_) => {}
            Part::Literal(text) => self.rest = self.rest.strip_prefix(text)?,
        }

        Some(())
    }

    fn field(&mut self, strftime: &str) -> Option<()> {
        // Go checks a weekday's spelling but not the day, and lets a fraction follow any seconds.
        let mut ignored = Parsed::new();
        let target = if matches!(strftime, "%A" | "%a") { &mut ignored } else { &mut self.parsed };
        let has_fraction = strftime.ends_with('S') && self.rest.get(2..3) == Some(".");
        let items = StrftimeItems::new(if has_fraction { "%S%.f" } else { strftime });
        let rest = parse_and_remainder(target, self.rest, items).ok()?;
        let least = match strftime {
            "%Y" => 4,
            "%m" | "%d" | "%I" | "%M" | "%S" | "%y" => 2,
            _ => 1,
        };
        self.take(self.rest.len() - rest.len()).filter(|taken| taken.len() >= least).map(drop)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn finish(mut self) -> Option<Time> {
        // A setter leaves a field that was read as it is, so these only fill the gaps.
        let parsed = &mut self.parsed;
        if parsed.year_mod_100().is_none() {
            let _ = parsed.set_year(0);
        }

        if parsed.ordinal().is_none() {
            let _ = (parsed.set_month(1), parsed.set_day(1));
        }

        let _ = (parsed.set_ampm(false), parsed.set_hour12(12), parsed.set_minute(0));
        let local =
            parsed.to_naive_datetime_with_offset(0).ok().filter(|_| self.rest.is_empty())?;
        let offset = self.offset.unwrap_or(0);
        let at = local.and_local_timezone(FixedOffset::east_opt(offset)?).single()?;
        Some(Time { at, zone: self.zone.or((offset == 0).then_some("UTC")).map(Into::into) })
    }
}

fn read_offset(text: &str) -> Option<i32> {
    let digits = format!("{:0<6}", text.strip_prefix(['+', '-'])?.replace(':', ""));
    let number: i32 = digits.parse().ok()?;
    let seconds = number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100;
    Some(if text.starts_with('-') { -seconds } else { seconds })
}
