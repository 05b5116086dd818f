//! A named pipe that only the user can open.

#![expect(unsafe_code, reason = "no library has these few calls to Windows")]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use std::time::Duration;

use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use interprocess::os::windows::named_pipe::tokio::DuplexPipeStream;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::System::Pipes::DisconnectNamedPipe;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, OpenProcessToken, PROCESS_NAME_WIN32,
    PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};

pub fn bind(data_dir: &Path) -> io::Result<(Listener, String)> {
    let address = format!(r"\\.\pipe\xivmcp-{}", super::fingerprint(data_dir)?);
    // By default everyone may read a pipe, and an elevated host's would belong to Administrators.
    let user = user_sid()?;
    let rules = U16CString::from_str_truncate(format!("O:{user}D:P(A;;GA;;;{user})"));
    let listener = ListenerOptions::new()
        .name(address.as_str().to_fs_name::<GenericFilePath>()?)
        .security_descriptor(SecurityDescriptor::deserialize(&rules)?)
        .create_tokio()?;
    Ok((listener, address))
}

/// No program can delete a pipe.
pub async fn rebind_once_deleted(_address: &str) -> Listener {
    std::future::pending().await
}

/// Closes a connection once its peer has read what was sent, or after `deadline`.
///
/// A pipe that is merely dropped stays open until it is read, and a peer may never read.
pub async fn hang_up(stream: Stream, deadline: Duration) {
    /// Also ends the flush, whose thread would keep a stopping host alive.
    struct DisconnectOnDrop(DuplexPipeStream<Bytes>);
    impl Drop for DisconnectOnDrop {
        fn drop(&mut self) {
            self.0.assume_flushed();
            // SAFETY: the handle is borrowed from a pipe that is still open.
            unsafe { DisconnectNamedPipe(self.0.as_handle().as_raw_handle()) };
        }
    }
    let Stream::NamedPipe(pipe) = stream;
    let pipe = DisconnectOnDrop(pipe.into());
    let _ = tokio::time::timeout(deadline, pipe.0.flush()).await;
}

fn user_sid() -> io::Result<String> {
    let check = |succeeded| if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    let mut token = null_mut();
    // SAFETY: `token` is writable, and on success holds a handle that nothing else owns.
    let token = unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        OwnedHandle::from_raw_handle(token)
    };
    // Aligned for a TOKEN_USER, with room for the longest SID after it.
    let mut buffer = [0usize; 32];
    let size = size_of_val(&buffer) as u32;
    let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
    let mut written = 0;
    let mut text = null_mut();
    // SAFETY: `user` points to `size` writable bytes, and is read only after Windows has filled it.
    // On success `text` is a nul-terminated string, which is copied before it is freed.
    unsafe {
        let token = token.as_raw_handle();
        check(GetTokenInformation(token, TokenUser, user.cast(), size, &raw mut written))?;
        check(ConvertSidToStringSidW((*user).User.Sid, &raw mut text))?;
        let sid = U16CStr::from_ptr_str(text).to_string_lossy();
        LocalFree(text.cast());
        Ok(sid)
    }
}

pub fn executable_path(pid: u32) -> Option<String> {
    // SAFETY: a handle that is not null is open, and nothing else owns it.
    let process = unsafe {
        let handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))?
    };
    let mut path = [0u16; 1024];
    let mut length = path.len() as u32;
    let handle = process.as_raw_handle();
    // SAFETY: `path` has room for `length` characters.
    let found = unsafe {
        QueryFullProcessImageNameW(handle, PROCESS_NAME_WIN32, path.as_mut_ptr(), &raw mut length)
    };
    path.get(..length as usize).filter(|_| found != 0).map(String::from_utf16_lossy)
}
