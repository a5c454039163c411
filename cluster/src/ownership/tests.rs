use serde_json::json;
use tokio::time::Instant;

use super::identity::Identity;
use super::lease::{self, Lease};
use super::lease_view::{LeaseAction, LeaseView, Leaving};
use super::*;

fn stored(mut lease: Value, version: u64) -> Lease {
    lease["metadata"]["resourceVersion"] = version.to_string().into();
    serde_json::from_value(lease).unwrap()
}

fn replica(holder: &str, version: u64) -> Lease {
    let mut identity = Identity::new(None);
    identity.holder = holder.into();
    stored(lease::of_replica(&identity), version)
}

fn held(claim: &Claim, holder: &str, version: u64) -> Lease {
    stored(lease::of_claim(claim, holder, None), version)
}

fn lease_view(me: &str, replicas: &[&str], claims: &[(Claim, String)]) -> LeaseView {
    let replicas = replicas.iter().map(|holder| replica(holder, 1));
    let claims = claims.iter().map(|(claim, holder)| held(claim, holder, 2));
    let mut lease_view = LeaseView::new(me.into());
    lease_view.replace(replicas.chain(claims).collect(), 2, Instant::now());
    lease_view
}

fn clusters() -> HashSet<Claim> {
    (0..300).map(|n| Claim::Cluster(format!("https://cluster-{n}"))).collect()
}

fn assignments(steps: Vec<LeaseAction>) -> Vec<(Claim, String)> {
    let assignment = |step| match step {
        LeaseAction::Assign { claim, holder, .. } => (claim, holder),
        other => panic!("expected an assignment, found {other:?}"),
    };
    steps.into_iter().map(assignment).collect()
}

#[test]
fn claims_spread_and_only_a_lost_replicas_move() {
    let spread =
        assignments(lease_view("a_1", &["a_1", "b_1", "c_1"], &[]).plan(&clusters(), |_| true));
    let of =
        |holder| spread.iter().filter(move |(_, held_by)| held_by == holder).map(|pair| &pair.0);
    for holder in ["a_1", "b_1", "c_1"] {
        assert!((70..130).contains(&of(holder).count()), "{holder}");
    }

    let survivors = ["a_1", "b_1"];
    let plan = |me| lease_view(me, &survivors, &spread).plan(&clusters(), |_| true);
    let moved: Vec<_> = survivors.into_iter().flat_map(plan).collect();
    let moved = assignments(moved);
    assert_eq!(moved.len(), of("c_1").count());
    assert_eq!(moved.iter().map(|pair| &pair.0).collect::<HashSet<_>>(), of("c_1").collect());
}

#[test]
fn a_claim_is_handed_over_only_after_work_on_it_has_stopped() {
    let claim = clusters().into_iter().find(|claim| claim.score("b") > claim.score("a")).unwrap();
    let holdings = [(claim.clone(), "a_1".to_owned())];
    let plan = |lease_view: &LeaseView| lease_view.plan(&HashSet::new(), |_| true);
    assert_eq!(plan(&lease_view("b_1", &["a_1", "b_1"], &holdings)), []);

    let mut lease_view = lease_view("a_1", &["a_1", "b_1"], &holdings);
    assert_eq!(plan(&lease_view), [LeaseAction::WindDown(claim.clone())]);
    lease_view.leaving.insert(claim.clone(), Leaving::WindingDown);
    assert_eq!((plan(&lease_view), lease_view.owned()), (vec![], HashSet::new()));
    lease_view.leaving.insert(claim.clone(), Leaving::Stopped);
    let handover =
        LeaseAction::Assign { claim: claim.clone(), holder: "b_1".into(), version: Some(2) };
    assert_eq!(plan(&lease_view), [handover]);

    lease_view.put(held(&claim, "b_1", 4), Instant::now());
    lease_view.put(held(&claim, "a_1", 3), Instant::now());
    assert!(lease_view.owned().is_empty(), "a late event gave the claim back");
}

#[test]
fn claims_to_what_is_gone_are_discarded() {
    let (cluster, duty) = (Claim::Cluster("https://gone".into()), Claim::Duty("old".into()));
    let orphans = [(cluster.clone(), "x_1".into()), (duty.clone(), "x_1".into())];
    let mut plan =
        lease_view("a_1", &["a_1"], &orphans).plan(&HashSet::new(), |claim| *claim == duty);
    plan.sort();
    assert_eq!(plan, [cluster, duty].map(|claim| LeaseAction::Discard { claim, version: 2 }));
}

#[test]
fn a_relist_does_not_count_as_a_renewal() {
    let (mut lease_view, start) = (LeaseView::new("a_1".into()), Instant::now());
    let expiry = |lease_view: &LeaseView| lease_view.peers().next().unwrap().expires();
    lease_view.put(replica("b_1", 1), start);
    lease_view.put(replica("b_1", 1), start + lease::DURATION);
    assert_eq!(expiry(&lease_view), start + lease::DURATION);
    lease_view.put(replica("b_1", 2), start + lease::DURATION);
    assert_eq!(expiry(&lease_view), start + lease::DURATION * 2);
}

#[test]
#[cfg(target_os = "linux")]
fn only_an_ended_process_of_this_host_is_known_to_be_dead() {
    let me = Identity::new(None);
    let mut child = std::process::Command::new("true").spawn().unwrap();
    child.wait().unwrap();
    let place = me.process().rsplit_once(' ').unwrap().0.to_owned();
    assert!(me.has_outlived(&format!("{place} {}", child.id())));
    assert!(!me.has_outlived(&format!("elsewhere {}", child.id())));
    assert!(!me.has_outlived(&me.process()));
}

#[test]
fn an_announcement_survives_its_lease() {
    let lease = stored(lease::announcement(&json!({"push": ["a"]})), 1);
    assert_eq!(
        lease::read_announcement(lease.announcement().unwrap()),
        Some(json!({"push": ["a"]}))
    );
}
