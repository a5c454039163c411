//! Sessions, local accounts and their tokens.

use crate::wire::describe_messages;

describe_messages! {
    pub struct Empty {}

    pub struct SessionCreateRequest {
        1 username: String,
        2 password: String,
        3 token: String,
    }

    pub struct SessionResponse {
        1 token: String,
    }

    pub struct GetUserInfoResponse {
        1 logged_in: bool,
        2 username: String,
        3 iss: String,
        4 groups: Vec<String>,
    }

    pub struct UpdatePasswordRequest {
        1 new_password: String,
        2 current_password: String,
        3 name: String,
    }

    pub struct CanIRequest {
        1 resource: String,
        2 action: String,
        3 subresource: String,
    }

    pub struct CanIResponse {
        1 value: String,
    }

    pub struct GetAccountRequest {
        1 name: String,
    }

    pub struct Account {
        1 name: String,
        2 enabled: bool,
        3 capabilities: Vec<String>,
        4 tokens: Vec<Token>,
    }

    pub struct Token {
        1 id: String,
        2 issued_at: i64,
        3 expires_at: i64,
    }

    pub struct AccountsList {
        1 items: Vec<Account> [Always],
    }

    pub struct CreateTokenRequest {
        1 name: String,
        2 expires_in: i64,
        3 id: String,
    }

    pub struct CreateTokenResponse {
        1 token: String,
    }

    pub struct DeleteTokenRequest {
        1 name: String,
        2 id: String,
    }
}
