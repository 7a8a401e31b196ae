//! The types that can be recorded, and the members of a struct.

use crate::sys;
use std::marker::PhantomData;

/// A number, a bool, or an array of those, which is recorded as a vector.
///
/// # Safety
/// The type must consist of `COMPONENTS` values of `TYPE` and nothing else, or of one if that is 0.
pub unsafe trait Value {
    const TYPE: i32;
    const COMPONENTS: usize = 0;
}

macro_rules! values {
    ($($rust:ty: $c:ident),*) => {$(
        unsafe impl Value for $rust {
            const TYPE: i32 = sys::$c;
        }
    )*};
}

values!(bool: LOGCTL_BOOL, f32: LOGCTL_F32, f64: LOGCTL_F64);
values!(i8: LOGCTL_I8, i16: LOGCTL_I16, i32: LOGCTL_I32, i64: LOGCTL_I64, isize: LOGCTL_I64);
values!(u8: LOGCTL_U8, u16: LOGCTL_U16, u32: LOGCTL_U32, u64: LOGCTL_U64, usize: LOGCTL_U64);

unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const TYPE: i32 = T::TYPE;
    const COMPONENTS: usize = {
        assert!(N > 0, "an empty array cannot be recorded");
        N * if T::COMPONENTS == 0 { 1 } else { T::COMPONENTS }
    };
}

/// What may follow `as` in [`fields!`](crate::fields).
pub mod role {
    use crate::sys;

    /// The row's rid, and no key.
    pub const RID: i32 = sys::LOGCTL_AS_RID;
    /// Recorded, but outside the hash.
    pub const COSMETIC: i32 = sys::LOGCTL_AS_COSMETIC;
    /// Some row's rid.
    pub const REFERENCE: i32 = sys::LOGCTL_AS_REFERENCE;
}

/// One member of the struct `S`, from [`fields!`](crate::fields).
pub struct Field<S> {
    pub(crate) column: &'static str,
    pub(crate) raw: sys::Field,
    owner: PhantomData<fn(&S)>,
}

impl<S> Field<S> {
    /// # Safety
    /// `S` must have a `T` at `offset`.
    #[doc(hidden)]
    pub unsafe fn new<T: Value>(
        column: &'static str,
        offset: usize,
        role: i32,
        _member: fn(&S) -> &T,
    ) -> Self {
        let vector = if T::COMPONENTS > 0 { sys::LOGCTL_AS_VECTOR } else { 0 };
        let raw = sys::Field {
            column: std::ptr::null(),
            offset,
            size: std::mem::size_of::<T>(),
            r#type: T::TYPE,
            flags: (role | vector) as u32,
            labels: std::ptr::null(),
            label_count: 0,
        };
        Field { column: column.trim_start_matches("r#"), raw, owner: PhantomData }
    }
}

/// Lists the members of a struct that are to be recorded: `fields![Body: id as RID, pos, speed]`.
/// The compiler gives their types and places, so the struct needs no `repr`.
#[macro_export]
macro_rules! fields {
    ($struct:ty: $($member:ident $(as $role:ident)?),+ $(,)?) => {
        [$({
            let offset = ::std::mem::offset_of!($struct, $member);
            let role = 0 $(| $crate::role::$role)?;
            let member: fn(&$struct) -> &_ = |whole| &whole.$member;
            unsafe { $crate::Field::new(stringify!($member), offset, role, member) }
        }),+]
    };
}
