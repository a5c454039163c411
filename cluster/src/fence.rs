//! Keeps a replica from writing when its work may belong to another.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use crate::ApiError;

/// How long a write waits for a late renewal before it is refused.
const PATIENCE: Duration = Duration::from_secs(30);
/// A write begins only if the Lease leaves it this long to finish.
pub(crate) const HEADROOM: Duration = Duration::from_secs(3);

/// What a client checks before a write.
#[derive(Clone)]
pub(crate) enum Guard {
    Open,
    ReadOnly,
    /// The replica's Lease, and the door of the one connection that the client belongs to.
    Fenced(Arc<Fence>, Arc<WriteGate>),
}

impl Guard {
    /// The same fence, with a door of its own.
    pub fn for_connection(&self) -> Self {
        match self {
            Self::Fenced(fence, _) => Self::Fenced(fence.clone(), Arc::default()),
            other => other.clone(),
        }
    }

    pub fn write_gate(&self) -> Option<Arc<WriteGate>> {
        match self {
            Self::Fenced(_, write_gate) => Some(write_gate.clone()),
            _ => None,
        }
    }

    /// Whether a write may begin at this moment.
    pub fn check(&self) -> Result<(), ApiError> {
        match self {
            Self::Open => Ok(()),
            Self::ReadOnly => Err(ApiError::ReadOnly),
            Self::Fenced(fence, write_gate) if fence.is_open() && write_gate.is_open() => Ok(()),
            Self::Fenced(..) => Err(ApiError::Fenced),
        }
    }

    /// Runs a write, and cuts it off when the Lease runs out.
    pub async fn write<T>(
        &self,
        write: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        let Self::Fenced(fence, write_gate) = self else {
            self.check()?;
            return write.await;
        };
        fence.await_renewal().await;

        let _passes = (fence.write_gate.enter()?, write_gate.enter()?);
        self.check()?;
        tokio::select! {
            biased;
            () = fence.lapsed() => Err(ApiError::Fenced),
            outcome = write => outcome,
        }
    }
}

/// The time until which no other replica can have taken this one's claims.
pub(crate) struct Fence {
    valid_until: watch::Sender<Instant>,
    /// Closes for good when the replica leaves or is evicted.
    pub write_gate: WriteGate,
}

impl Fence {
    pub fn new() -> Self {
        Self { valid_until: watch::Sender::new(Instant::now()), write_gate: WriteGate::default() }
    }

    pub fn extend(&self, valid_until: Instant) {
        self.valid_until.send_replace(valid_until);
    }

    pub fn is_open(&self) -> bool {
        self.write_gate.is_open() && Instant::now() + HEADROOM < *self.valid_until.borrow()
    }

    /// A renewal succeeds only if nobody evicted the replica, so a write may go on after it.
    async fn await_renewal(&self) {
        let mut renewals = self.valid_until.subscribe();
        let give_up = Instant::now() + PATIENCE;
        while !self.is_open() && self.write_gate.is_open() {
            if timeout_at(give_up, renewals.changed()).await.is_err() {
                return;
            }
        }
    }

    async fn lapsed(&self) {
        loop {
            let valid_until = *self.valid_until.borrow();
            if valid_until <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(valid_until).await;
        }
    }
}

/// Counts the writes in flight, and can be closed to new ones.
#[derive(Default)]
pub(crate) struct WriteGate(watch::Sender<Traffic>);

#[derive(Default)]
struct Traffic {
    in_flight: usize,
    closed: bool,
}

struct Pass<'a>(&'a WriteGate);

impl WriteGate {
    pub fn is_open(&self) -> bool {
        !self.0.borrow().closed
    }

    fn enter(&self) -> Result<Pass<'_>, ApiError> {
        let admitted = self.0.send_if_modified(|traffic| {
            traffic.in_flight += usize::from(!traffic.closed);
            !traffic.closed
        });
        if admitted { Ok(Pass(self)) } else { Err(ApiError::Fenced) }
    }

    /// Returns once nothing has been written for `pause`.
    pub async fn quiet_for(&self, pause: Duration) {
        let mut traffic = self.0.subscribe();
        while timeout(pause, traffic.changed()).await.is_ok() || traffic.borrow().in_flight > 0 {}
    }

    /// Refuses new writes at once. The future ends when those in flight have.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        self.0.send_modify(|traffic| traffic.closed = true);
        let mut traffic = self.0.subscribe();
        async move {
            let _ = traffic.wait_for(|traffic| traffic.in_flight == 0).await;
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|traffic| traffic.in_flight -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn fenced(valid_for: Duration) -> (Arc<Fence>, Guard) {
        let fence = Arc::new(Fence::new());
        fence.extend(Instant::now() + valid_for);
        (fence.clone(), Guard::Fenced(fence, Arc::default()))
    }

    #[tokio::test]
    async fn a_write_waits_for_a_late_renewal() {
        let (fence, guard) = fenced(HEADROOM);
        let mut write = Box::pin(guard.write(async { Ok(()) }));
        assert_eq!((&mut write).now_or_never(), None);
        fence.extend(Instant::now() + HEADROOM * 100);
        assert_eq!(write.await, Ok(()));
    }

    #[tokio::test]
    async fn closing_refuses_new_writes_and_waits_for_the_others() {
        let (_, guard) = fenced(HEADROOM * 100);
        let mut slow = Box::pin(guard.write(std::future::pending::<Result<(), _>>()));
        assert_eq!((&mut slow).now_or_never(), None);

        let mut closed = Box::pin(guard.write_gate().unwrap().close());
        assert_eq!(guard.write(async { Ok(()) }).await, Err(ApiError::Fenced));
        assert_eq!(guard.for_connection().write(async { Ok(()) }).await, Ok(()));
        assert_eq!((&mut closed).now_or_never(), None);
        drop(slow);
        closed.await;
    }

    #[tokio::test]
    async fn read_only_refuses_every_write() {
        assert_eq!(Guard::ReadOnly.write(async { Ok(()) }).await, Err(ApiError::ReadOnly));
    }
}
