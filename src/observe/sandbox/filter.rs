//! The system calls that observed code is refused, as if the kernel lacked them.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

const REFUSED: &[libc::c_long] = &[
    // They act where the tracer does not look. The flags of `clone3` are out of a filter's sight.
    libc::SYS_io_uring_setup,
    libc::SYS_clone3,
    libc::SYS_open_by_handle_at,
    libc::SYS_ptrace,
    libc::SYS_process_vm_writev,
    // They hold memory that belongs to no process and to no disk.
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_semget,
    // No namespace divides them, or they are a usual way into the kernel.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_syslog,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];
/// A socket of another family may lead out of the namespace, as one to a hypervisor does.
const FAMILIES: [i32; 4] = [
    libc::AF_UNIX,
    libc::AF_INET,
    libc::AF_INET6,
    libc::AF_NETLINK,
];
/// x32 programs make the same calls under other numbers.
const X32_BIT: u32 = 0x4000_0000;

/// In the form that bubblewrap reads. A program for another processor is killed.
pub fn program() -> Result<Vec<u8>, BackendError> {
    let test =
        |index, how, value| SeccompCondition::new(index, SeccompCmpArgLen::Dword, how, value);
    let with_flag = |index, flag| SeccompRule::new(vec![test(index, MaskedEq(flag), flag)?]);
    let mut rules: BTreeMap<_, _> = REFUSED.iter().map(|call| (*call, Vec::new())).collect();
    let others = FAMILIES.iter().map(|family| test(0, Ne, *family as u64));
    let other_family = SeccompRule::new(others.collect::<Result<_, _>>()?)?;
    rules.insert(libc::SYS_socket, vec![other_family]);
    rules.insert(
        libc::SYS_clone,
        vec![with_flag(0, libc::CLONE_UNTRACED as u64)?],
    );
    // A filter with a listener would get each call before the tracer does.
    let listener = with_flag(1, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
    rules.insert(libc::SYS_seccomp, vec![listener]);

    let missing = libc::ENOSYS as u32;
    let (allow, refuse) = (SeccompAction::Allow, SeccompAction::Errno(missing));
    let processor = std::env::consts::ARCH.try_into()?;
    let filter = BpfProgram::try_from(SeccompFilter::new(rules, allow, refuse, processor)?)?;
    let step = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let without_x32 = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        step(
            libc::BPF_RET | libc::BPF_K,
            0,
            libc::SECCOMP_RET_ERRNO | missing,
        ),
    ];
    let bytes = |it: sock_filter| {
        [
            &it.code.to_ne_bytes()[..],
            &[it.jt, it.jf],
            &it.k.to_ne_bytes(),
        ]
        .concat()
    };
    Ok(without_x32
        .into_iter()
        .chain(filter)
        .flat_map(bytes)
        .collect())
}
