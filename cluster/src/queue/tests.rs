use futures::FutureExt;

use super::*;

fn drain(queue: &WorkQueue<&'static str>) -> Vec<&'static str> {
    std::iter::from_fn(|| queue.next().now_or_never().map(|work| *work)).collect()
}

#[tokio::test]
async fn keys_come_once_each_by_priority_then_in_order() {
    let queue = WorkQueue::new();
    queue.add_with("low", Priority::Low);
    queue.add_with("promoted", Priority::Low);
    queue.add("first");
    queue.add("second");
    queue.add_with("first", Priority::Low);
    queue.add_with("promoted", Priority::High);
    assert_eq!(queue.len(), 4);
    assert_eq!(drain(&queue), ["promoted", "first", "second", "low"]);
}

#[tokio::test]
async fn a_key_added_during_its_work_waits_for_that_work() {
    let queue = WorkQueue::new();
    queue.add("app");
    let work = queue.next().await;
    queue.add("app");
    assert!(drain(&queue).is_empty());
    drop(work);
    assert_eq!(drain(&queue), ["app"]);
}

#[tokio::test]
async fn a_reserved_worker_leaves_lower_priorities_alone() {
    let queue = WorkQueue::new();
    queue.add("routine");
    assert!(queue.next_at_least(Priority::High).now_or_never().is_none());
    assert_eq!(drain(&queue), ["routine"]);
}

#[tokio::test]
async fn the_earliest_timer_wins_and_wakes_a_waiting_worker() {
    let queue = WorkQueue::new();
    queue.add_after("app", Duration::MAX);
    let mut waiting = Box::pin(queue.next());
    assert!((&mut waiting).now_or_never().is_none());

    queue.add_after("app", Duration::from_millis(1));
    queue.add_after("app", Duration::MAX);
    assert_eq!(*waiting.await, "app");
    assert!(queue.0.state.lock().timers.is_empty());
}
