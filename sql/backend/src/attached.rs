//! State that belongs to a backend or a session, and whose type is a higher layer's.

use std::any::Any;

use elsa::FrozenVec;

/// One value of each type, made when it is first asked for. Only the module that defines a type can see inside it.
#[derive(Default)]
pub struct Attached(FrozenVec<Box<dyn Any>>);

impl Attached {
    #[inline]
    pub fn get<T: Any + Default>(&self) -> &T {
        self.0.iter().find_map(<dyn Any>::downcast_ref).unwrap_or_else(|| self.attach())
    }

    #[cold]
    fn attach<T: Any + Default>(&self) -> &T {
        self.0.push_get(Box::<T>::default()).downcast_ref().expect("the value has just been made with this type")
    }
}
