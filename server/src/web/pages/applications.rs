//! Every Application, as a list.

use crate::error::Outcome;
use crate::web::page::Page;
use crate::web::view::{FleetCell, listing};
use crate::web::visit::Visit;

use super::editor::may_create;

pub async fn list(visit: Visit) -> Outcome<Page> {
    let apps = visit.applications().await?;
    let names = visit.cluster_names(&apps);
    let members = apps.iter().map(|app| FleetCell::new(app, &names)).collect();
    let mut data = listing::list(members, &visit.query, visit.api.hub().namespace());
    data["may_create"] = may_create(&visit).into();
    Ok(Page::new("applications", data))
}
