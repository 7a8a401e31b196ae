//! Stores the finished ticks of open writers when a program ends without dropping them.

use crate::sys;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};

const TIMEOUT_MS: u32 = 10_000;

/// Shared by the threads that are closing a writer, so that an exit can wait for them.
static CLOSING: RwLock<()> = RwLock::new(());

extern "C" {
    fn atexit(handler: extern "C" fn()) -> i32;
}

fn open_writers() -> MutexGuard<'static, Vec<usize>> {
    static OPEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn store_finished_ticks() {
    let _none_is_closing = CLOSING.write();
    for &writer in open_writers().iter() {
        unsafe { sys::logctl_crash_flush(writer as *mut c_void, TIMEOUT_MS) };
    }
}

pub fn watch(writer: *mut c_void) {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| {
        unsafe { atexit(store_finished_ticks) };
        // Even a panic that unwinds may abort: in a callback from C, or if a drop panics too.
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            store_finished_ticks();
            previous(panic);
        }));
    });
    open_writers().push(writer as usize);
}

pub fn close(writer: *mut c_void, call: impl FnOnce() -> i32) -> i32 {
    let _closing = CLOSING.read();
    open_writers().retain(|&open| open != writer as usize);
    call()
}
