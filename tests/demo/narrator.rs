//! What the demo prints.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

pub fn chapter(title: &str) {
    println!("\n{title}");
}

/// Shows a spinner on a terminal while the work runs, and then a line with the time it took.
pub fn step<T>(description: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let spinner = ProgressBar::new_spinner().with_message(description.to_owned());
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result = work();
    spinner.finish_and_clear();
    println!("  ✓ {description} ({:.1} s)", start.elapsed().as_secs_f64());
    result
}

pub fn quote(text: &str) {
    for line in text.lines() {
        println!("      {line}");
    }
}
