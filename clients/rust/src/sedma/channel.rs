//! Where the referee is, as the environment tells it.

use std::error::Error;
use std::time::Duration;

use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{ClientTlsConfig, Endpoint};

use crate::trust::CaFile;

/// A ping after this long, and as long again for its answer, notices a vanished server in 20 s.
const KEEPALIVE: Duration = Duration::from_secs(10);

pub(crate) struct Referee {
    pub address: String,
    pub endpoint: Endpoint,
    pub authorization: AsciiMetadataValue,
}

impl Referee {
    pub fn from_environment() -> Result<Self, String> {
        let (address, token) = (variable("SEDMA_ADDRESS"), variable("SEDMA_TOKEN"));
        if address.is_empty() || token.is_empty() {
            return Err("SEDMA_ADDRESS and SEDMA_TOKEN are not both set. \
                 To play on this machine, run in the bot's folder: sedma match . greedy"
                .into());
        }
        let authorization = Some(format!("Bearer {token}"))
            .filter(|text| text.is_ascii())
            .and_then(|text| text.parse().ok())
            .ok_or("SEDMA_TOKEN has characters that no token has; copy it again")?;
        Ok(Referee {
            endpoint: endpoint(&address, &variable("SEDMA_CA_FILE"))?,
            address,
            authorization,
        })
    }

    pub fn is_local(&self) -> bool {
        self.address.starts_with("unix:")
    }
}

/// The value of an environment variable, or an empty string.
pub(crate) fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default().trim().to_owned()
}

/// The innermost cause: tonic's own errors say no more than "transport error".
pub(crate) fn cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

fn endpoint(address: &str, ca_file: &str) -> Result<Endpoint, String> {
    let parse = |uri| {
        Endpoint::from_shared(uri).map_err(|_| {
            format!(
                "SEDMA_ADDRESS is {address:?}, not host:port, https://host:port or unix:///path"
            )
        })
    };
    if address.starts_with("unix:") {
        // No keepalive: a launched bot cannot reconnect, so it must outwait a suspended referee.
        return parse(address.to_owned());
    }

    let secure = address.starts_with("https://") || !ca_file.is_empty();
    let scheme = if secure { "https" } else { "http" };
    let target = address.trim_start_matches("https://");
    let target = target.trim_start_matches("http://").trim_end_matches('/');
    let endpoint = parse(format!("{scheme}://{target}"))?
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .keep_alive_while_idle(true);
    if !secure {
        return Ok(endpoint);
    }

    let tls = ClientTlsConfig::new();
    if ca_file.is_empty() {
        endpoint.tls_config(tls.with_native_roots())
    } else {
        let trusted = CaFile::read(ca_file)
            .map_err(|error| format!("cannot read SEDMA_CA_FILE ({ca_file}): {error}"))?;
        endpoint.tls_config_with_verifier(tls, trusted)
    }
    .map_err(|error| format!("cannot use TLS for {address}: {}", cause(&error)))
}
