//! Logging in and out.

use serde_json::json;

use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact};

pub async fn log_in(call: Call) -> Outcome<Reply> {
    if !call.text("token").is_empty() {
        return Err(CallError::invalid("a token needs no session: send it with each call"));
    }
    let (username, password) = (call.text("username"), call.text("password"));
    if username.is_empty() || password.is_empty() {
        return Err(Code::Unauthenticated.because("no credentials supplied"));
    }
    Ok(json!({"token": call.api.sessions().log_in(username, password).await?}).into())
}

pub async fn log_out(call: Call) -> Outcome<Reply> {
    call.api.sessions().log_out(&call.caller).await?;
    Ok(Reply::empty())
}

pub fn user_info(call: &Call) -> Reply {
    let caller = &call.caller;
    if !caller.is_signed_in() {
        return Reply::empty();
    }
    let (username, issuer, groups) = (&caller.username, &caller.issuer, &caller.groups);
    compact(json!({"loggedIn": true, "username": username, "iss": issuer, "groups": groups})).into()
}
