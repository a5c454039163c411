use std::collections::{HashMap, HashSet};

use argosy_model::ReleaseOutcome::{Finished, Halted, NeedsApproval, RolledBack};
use argosy_model::RolloutVerb::{Abort, Approve, Pause, Resume, Retry};
use argosy_model::StepPhase;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Lane;
use super::simulation::running;
use crate::checks::Verdict;
use crate::plan::Plan;
use crate::standing::Standing;

/// A name, and rows of a commit, the seconds after it, and what dev and prod run then.
type Story = (&'static str, &'static [(&'static str, u64, &'static str)]);

fn plan(first: &str, second: &str, more: &str) -> Plan {
    Plan::parse(&format!("{{steps: [{{name: dev, {first}}}, {{name: prod, {second}}}], {more}}}"))
        .unwrap()
}

#[test]
fn releases_pass_fail_and_replace_each_other() {
    let plan = plan("soak: 10s, deadline: 20s", "soak: 10s", "");
    let stories: &[Story] = &[
        ("a soak", &[("2 2", 10, "2 1"), ("2 2", 1, "2 2")]),
        ("a step without a change", &[("1 2", 0, "1 2")]),
        ("a failure", &[("bad bad", 1, "1 1"), ("bad bad", 99, "1 1"), ("3 3", 12, "3 3")]),
        ("a deadline", &[("hang hang", 19, "hang 1"), ("hang hang", 1, "1 1")]),
        ("a fix of what hangs", &[("hang hang", 2, "hang 1"), ("3 3", 0, "3 1")]),
        (
            "a newer one waits for the soak",
            &[("2 2", 5, "2 1"), ("3 3", 5, "2 1"), ("3 3", 1, "3 2")],
        ),
        ("a late failure takes every step back", &[("2 bad", 11, "2 bad"), ("2 bad", 1, "1 1")]),
        ("a fix of the late step alone", &[("2 bad", 13, "1 1"), ("2 3", 12, "2 3")]),
        ("a change elsewhere is no fix", &[("bad bad", 2, "1 1"), ("bad 3", 30, "1 1")]),
        ("an earlier step goes on alone", &[("1 bad", 2, "1 1"), ("2 bad", 30, "2 1")]),
        ("dev falls back to its own last", &[("2 2", 11, "2 2"), ("bad bad", 1, "2 2")]),
    ];

    for (story, rows) in stories {
        let mut lane = Lane::simulated(&plan, &[0, 1]);
        for (contents, seconds, expected) in *rows {
            assert_eq!(lane.commit(contents).wait(*seconds).runs(), *expected, "{story}");
        }
    }
}

#[test]
fn a_rollback_is_marked_told_once_and_undone_by_a_retry() {
    let plan = plan("", "", "");
    let mut lane = Lane::simulated(&plan, &[0, 1]);

    lane.commit("bad bad").wait(60);
    assert!(lane.members[0].pin.is_rollback && !lane.members[1].pin.is_rollback);
    assert_eq!((lane.outcomes(), &*lane.events[0].revision), (vec![RolledBack], "bad"));

    assert_eq!(lane.ask(Retry).runs(), "bad 1");
    assert!(!lane.members[0].pin.is_rollback);
}

#[test]
fn halting_or_having_no_good_release_leaves_members_where_they_are() {
    for (more, is_unproven) in [("onFailure: halt", false), ("", true)] {
        let plan = plan("", "", more);
        let mut lane = Lane::simulated(&plan, &[0, 1]);
        lane.members[0].pin.versions[0].is_unproven = is_unproven;
        lane.members[0].standing = Standing::Unreported;

        assert_eq!(lane.commit("bad bad").wait(9).runs(), "bad 1");
        assert_eq!(lane.commit("3 3").wait(3).runs(), "3 3");
        assert_eq!(lane.outcomes(), [Halted, Finished]);
    }
}

#[test]
fn an_approval_is_for_one_content() {
    let plan = plan("", "approval: true", "");
    let mut lane = Lane::simulated(&plan, &[0, 1]);
    let stale = lane.commit("2 2").wait(5).status.steps[1].awaits.clone();

    lane.commit("3 3").wait(5).obey(&argosy_model::RolloutRequest {
        verb: Approve,
        tokens: vec![stale],
        ..Default::default()
    });
    assert_eq!(lane.wait(5).runs(), "3 1");
    assert_eq!(lane.ask(Approve).wait(1).runs(), "3 3");
    assert_eq!(lane.outcomes(), [NeedsApproval, NeedsApproval, Finished]);
}

#[test]
fn a_pause_stops_releases_and_an_abort_takes_them_back() {
    let plan = plan("soak: 5s", "", "");
    let mut lane = Lane::simulated(&plan, &[0, 1]);

    assert_eq!(lane.commit("2 2").ask(Pause).wait(20).runs(), "2 1");
    assert_eq!(lane.ask(Abort).ask(Resume).wait(20).runs(), "1 1");
    assert_eq!(lane.ask(Retry).wait(20).runs(), "2 2");
}

#[test]
fn budgets_limit_updates_failures_and_absences() {
    let plan = plan("maxUpdate: 50%, maxFailures: 1, maxUnreachable: 1", "", "");
    let lane = |away: usize| {
        let mut lane = Lane::simulated(&plan, &[0, 0, 0, 0, 1]);
        lane.members[..away]
            .iter_mut()
            .for_each(|it| it.standing = Standing::Away("is held".into()));
        lane
    };

    assert_eq!(lane(0).commit("2 2 2 2 2").runs(), "2 2 1 1 1");
    assert_eq!(lane(0).commit("bad 2 2 2 2").wait(5).runs(), "bad 2 2 2 2");
    assert_eq!(lane(0).commit("bad 2 bad 2 2").wait(5).runs(), "1 1 1 1 1");
    assert_eq!(lane(2).commit("2 2 2 2 2").wait(9999).runs(), "1 1 2 2 1");

    let mut lane = lane(1);
    assert_eq!(lane.commit("2 2 2 2 2").wait(5).runs(), "1 2 2 2 2");
    lane.members[0].standing = Standing::Ready;
    assert_eq!(lane.wait(1).runs(), "2 2 2 2 2");
}

#[test]
fn a_check_without_an_answer_halts_past_the_deadline_and_reverts_nothing() {
    let plan = plan("deadline: 10s", "", "");
    let mut lane = Lane::simulated(&plan, &[0, 1]);
    lane.members[0].checks = Verdict::Undecided("no answer".into());

    assert_eq!(lane.commit("2 2").wait(60).runs(), "2 1");
    assert_eq!((lane.status.steps[0].phase, lane.outcomes()), (StepPhase::Halted, vec![Halted]));

    lane.members[0].checks = Verdict::Failed("false".into());
    assert_eq!(lane.wait(1).runs(), "1 1");
}

#[test]
fn a_removal_and_a_move_to_another_step_are_gated_too() {
    let plan = plan("soak: 10s", "", "");
    let mut lane = Lane::simulated(&plan, &[0, 0, 1]);
    let is_removed = |lane: &Lane| lane.members[2].pin.pinned_version().unwrap().is_removal;

    lane.commit("2 2 -").wait(2).members[1].step = 1;
    assert_eq!((lane.wait(1).runs(), is_removed(&lane)), ("2 1 1".into(), false));
    assert!(is_removed(lane.wait(10)));
}

#[test]
fn no_member_gets_what_an_earlier_step_has_not_passed_and_everything_ends() {
    let text = "steps: [{name: a, soak: 3s, deadline: 6s}, {name: b, maxUpdate: 1, soak: 2s, deadline: 6s}, {name: c, approval: true}]";
    let (plan, steps) = (Plan::parse(text).unwrap(), [0, 1, 1, 2, 2]);

    for seed in 0..300 {
        let (mut random, mut lane) = (StdRng::seed_from_u64(seed), Lane::simulated(&plan, &steps));
        // For each content, the members that have run it for a second.
        let mut proven: HashMap<String, HashSet<usize>> = HashMap::new();
        let mut failed = HashSet::new();

        for turn in 0..200 {
            let before: Vec<_> = lane.members.iter().map(|it| running(it).to_owned()).collect();
            let was_present: Vec<_> =
                lane.members.iter().map(|it| !matches!(it.standing, Standing::Away(_))).collect();
            let started = lane.now;
            match random.random_range(0..20) {
                0 | 1 => {
                    _ = lane.commit(
                        &vec![
                            format!(
                                "{}{turn}",
                                ["", "", "bad", "hang"][random.random_range(0..4)]
                            );
                            5
                        ]
                        .join(" "),
                    );
                }
                2 => {
                    _ = lane.ask(
                        [Approve, Approve, Pause, Resume, Resume, Abort][random.random_range(0..6)],
                    );
                }
                3 => {
                    lane.members[random.random_range(0..5)].standing =
                        Standing::Away("is away".into());
                }
                4 | 5 => lane.members.iter_mut().for_each(|it| it.standing = Standing::Unreported),
                _ => _ = lane.wait(1),
            }

            // A member that passes a release may be moved on in the same second.
            for (number, content) in before.iter().enumerate().filter(|_| lane.now > started) {
                proven
                    .entry(content.clone())
                    .or_default()
                    .extend(was_present[number].then_some(number));
            }
            for (number, member) in lane.members.iter().enumerate() {
                let content = running(member);
                if content != before[number] && content != "1" {
                    let mut earlier = (0..5).filter(|other| steps[*other] < member.step);
                    assert!(earlier.all(|other| proven[content].contains(&other)), "seed {seed}");
                    assert!(!failed.contains(content), "seed {seed}: {content} shipped again");
                    assert!(
                        member.step == 0 || content.parse::<u32>().is_ok(),
                        "seed {seed}: {content} got out"
                    );
                }
            }
            failed.extend(
                lane.events.drain(..).filter(|it| it.outcome == RolledBack).map(|it| it.revision),
            );
        }

        lane.members.iter_mut().for_each(|it| it.standing = Standing::Unreported);
        lane.ask(Resume).commit("999 999 999 999 999");
        (0..4).for_each(|_| _ = lane.wait(15).ask(Approve));
        assert_eq!(lane.wait(5).runs(), "999 999 999 999 999", "seed {seed}");
        assert!(lane.members.iter().all(|it| it.pin.versions.len() == 1), "seed {seed}");
    }
}
