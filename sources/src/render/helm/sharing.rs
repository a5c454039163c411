//! Charts can generate passwords, so each Application keeps a result of its own until two of them
//! have rendered the same inputs to the same bytes.

use std::sync::Arc;

use crate::Manifests;
use crate::cache::Key;
use crate::error::Result;
use crate::render::SourceType;
use crate::render::context::Context;
use crate::render::renders::Slot;

pub(super) async fn render<F>(
    context: &Context<'_>,
    shared: Slot,
    render: impl FnOnce() -> F,
) -> Result<Arc<Manifests>>
where
    F: Future<Output = Result<Manifests>>,
{
    let app = &context.request.app.metadata;
    let owner = Key::of(&app.namespace).with(&app.name);
    let own = Slot { key: shared.key.with(owner), ..shared };
    let known = || context.peek(own).or_else(|| context.peek(shared));
    if let Some(known) = known() {
        return known;
    }

    for slot in [own, shared] {
        if let Some(stored) = context.restore(slot).await {
            return Ok(stored);
        }
    }

    // The first two render side by side. The rest wait for their verdict.
    let trials = &context.renders().trials;
    let trial = trials.try_enter(shared.key);
    if trial.is_none() {
        trials.drain(shared.key).await;
    }

    if let Some(known) = known() {
        return known;
    }

    let manifests = context.cached(own, SourceType::Helm, render).await?;
    compare(context, shared, owner, &manifests);
    Ok(manifests)
}

fn compare(context: &Context, shared: Slot, owner: Key, manifests: &Arc<Manifests>) {
    let mut witnesses = context.renders().witnesses.lock();
    let earlier = witnesses.get(&shared.key).copied();
    witnesses.insert(shared.key, (owner, manifests.digest()), 1);
    drop(witnesses);

    match earlier {
        Some((other, digest)) if other != owner && digest == manifests.digest() => {
            context.publish(shared, manifests);
        }
        Some((_, digest)) if digest != manifests.digest() => context.withdraw(shared),
        _ => {}
    }
}
