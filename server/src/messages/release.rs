//! Calls about gated releases, holds, verdicts and the fleet. Argo CD has none of them.

use argosy_model::Time;

use crate::wire::describe_messages;

describe_messages! {
    pub struct RolloutCommand {
        1 name: String,
        2 appset_namespace: String,
        /// Absent means every lane.
        3 lane: Option<String>,
        /// An approval with a step's `token` covers only the content that it stands for.
        4 token: String,
    }

    pub struct RolloutReport {
        /// Why nothing new ships.
        1 error: String,
        2 warning: String,
        3 lanes: Vec<LaneReport> [Always],
    }

    pub struct LaneReport {
        1 name: String [Always],
        2 paused: bool,
        /// Why no new release can be made.
        3 problem: String,
        4 steps: Vec<StepReport> [Always],
    }

    pub struct StepReport {
        1 name: String,
        2 phase: String,
        3 revision: String [Always],
        4 waits_for: String [Always],
        5 since: Option<Time>,
        /// When its soak or its deadline ends.
        6 until: Option<Time>,
        7 members: i64 [Always],
        8 done: i64 [Always],
        /// Set while it waits for an approval.
        9 token: String,
    }

    pub struct HoldInfo {
        1 name: String,
        2 application: String,
        3 cluster: String,
        4 selector: String,
        5 reason: String,
        6 requested_by: String,
        7 until: Option<Time>,
        /// How many Applications it holds.
        8 applications: i64 [Always],
    }

    pub struct HoldInfoList {
        1 items: Vec<HoldInfo> [Always],
    }

    pub struct HoldQuery {
        1 name: String,
    }

    pub struct Verdict {
        /// The word that the pages show, such as `SyncFailed`.
        1 state: String,
        2 sync: String,
        3 health: String,
        /// Empty if all is well.
        4 reasons: Vec<String> [Always],
        /// The dependency that holds its new release up.
        5 waits_for: String,
    }

    pub struct FleetQuery {
        1 selector: String,
    }

    pub struct FleetEntry {
        1 service: String,
        2 cluster: String,
        3 application: String,
        /// What the cluster runs.
        4 revision: String [Always],
        5 images: Vec<String> [Always],
        6 sync: String,
        7 health: String,
        /// What has yet to reach it, and why.
        8 waiting: String,
    }

    pub struct FleetEntryList {
        1 items: Vec<FleetEntry> [Always],
    }
}
