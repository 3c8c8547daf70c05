//! Confinement on Linux: Landlock for files, TCP and signals, and a seccomp filter for the sockets that it leaves open.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// The bits of a socket's type, without its flags.
const TYPE: u64 = 0xf;

/// It holds for this process and all that it starts.
pub fn confine(writable: &Path) -> Result<()> {
    // An older Landlock lets any file be truncated.
    let writes = AccessFs::from_write(ABI::V3);
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(writes);
    let status = required
        .context("it needs Landlock, as in Linux 6.2 or newer")?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessNet::from_all(ABI::V4))?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules([writable].into_iter().chain(DEVICES.map(Path::new)), writes))?
        .restrict_self()?;
    let filter: BpfProgram = socket_filter(ABI::from(status.landlock) >= ABI::V4)?.try_into()?;
    Ok(seccompiler::apply_filter(&filter)?)
}

/// Where Landlock refuses TCP connections, such a socket may be made, so that the trace sees where it would lead.
fn socket_filter(landlock_has_tcp: bool) -> Result<SeccompFilter> {
    let rule = |argument, comparison, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            comparison,
            value.cast_unsigned().into(),
        )?])
    };
    let is_none_of = |argument, values: [i32; 2]| {
        let differs = |value: i32| {
            SeccompCondition::new(
                argument,
                SeccompCmpArgLen::Dword,
                SeccompCmpOp::Ne,
                value.cast_unsigned().into(),
            )
        };
        SeccompRule::new(values.into_iter().map(differs).collect::<Result<_, _>>()?)
    };
    let types_but = |allowed: &[i32]| {
        let others = (0..=TYPE as i32).filter(|kind| !allowed.contains(kind));
        others.map(|kind| rule(1, SeccompCmpOp::MaskedEq(TYPE), kind)).collect::<Result<Vec<_>, _>>()
    };
    // It would connect without `connect`, which is all that Landlock looks at.
    let fast_open =
        |argument| rule(argument, SeccompCmpOp::MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN);

    let mut not_tcp = types_but(&[libc::SOCK_STREAM])?;
    not_tcp.extend([is_none_of(0, [libc::AF_INET, libc::AF_INET6])?, is_none_of(2, [0, libc::IPPROTO_TCP])?]);
    let always = Vec::new;
    let refused = BTreeMap::from([
        (libc::SYS_socket, if landlock_has_tcp { not_tcp } else { always() }),
        // One end of a pair for datagrams could send to any socket of the machine.
        (libc::SYS_socketpair, types_but(&[libc::SOCK_STREAM, libc::SOCK_SEQPACKET])?),
        (libc::SYS_sendto, vec![fast_open(3)?]),
        (libc::SYS_sendmsg, vec![fast_open(2)?]),
        (libc::SYS_sendmmsg, vec![fast_open(3)?]),
        (libc::SYS_listen, always()),
        (libc::SYS_io_uring_setup, always()),
    ]);
    let refusal = SeccompAction::Errno(libc::EACCES.cast_unsigned());
    Ok(SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?)
}
