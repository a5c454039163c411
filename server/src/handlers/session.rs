//! Logging in and out.

use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::messages::{Empty, GetUserInfoResponse, SessionCreateRequest, SessionResponse};

pub async fn log_in(call: Call, request: SessionCreateRequest) -> Outcome<SessionResponse> {
    let SessionCreateRequest { username, password, token } = request;
    if !token.is_empty() {
        return Err(CallError::invalid("a token needs no session: send it with each call"));
    }
    if username.is_empty() || password.is_empty() {
        return Err(Code::Unauthenticated.because("no credentials supplied"));
    }

    Ok(SessionResponse { token: call.api.sessions().log_in(&username, &password).await? })
}

pub async fn log_out(call: Call, _: Empty) -> Outcome<SessionResponse> {
    call.api.sessions().log_out(&call.caller).await?;
    Ok(SessionResponse::default())
}

pub fn user_info(call: &Call) -> GetUserInfoResponse {
    let caller = call.caller.clone();
    if !caller.is_signed_in() {
        return GetUserInfoResponse::default();
    }

    GetUserInfoResponse {
        logged_in: true,
        username: caller.username,
        iss: caller.issuer,
        groups: caller.groups,
    }
}
