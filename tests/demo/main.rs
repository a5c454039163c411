//! `make demo`: the files in `examples/`, on two local clusters, with each step checked.

#![expect(clippy::expect_used, reason = "as in the harness, a failure ends the run with its cause")]

mod narrator;
mod showcase;
mod stage;
mod story;

use clap::Parser;

use self::stage::Stage;

/// Runs Argosy on two local clusters, and shows it generate, sync, heal and alert.
#[derive(Parser)]
struct Options {
    /// Exit after the story, in place of staying up until Ctrl-C
    #[arg(long)]
    once: bool,
}

fn main() {
    let options = Options::parse();
    let stage = Stage::set_up();
    story::tell(&stage);
    if !options.once {
        showcase::open(&stage);
        stage.print_invitation();
        wait_for_ctrl_c();
    }
}

fn wait_for_ctrl_c() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .and_then(|runtime| runtime.block_on(tokio::signal::ctrl_c()))
        .expect("no signal handler");
}
