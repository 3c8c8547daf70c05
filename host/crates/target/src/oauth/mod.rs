//! Signs in to a server by OAuth. rmcp does the discovery, PKCE and the checks of issuer and resource.

mod bearer;
mod callback;
mod login;
mod manager;
mod store;

pub use bearer::Bearer;
pub use login::Login;
pub use store::TokenFile;
