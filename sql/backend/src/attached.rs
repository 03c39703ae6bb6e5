//! State that belongs to a backend or a session, and whose type is a higher layer's.

use std::any::{Any, TypeId};

use elsa::FrozenVec;

/// Holds one value of each type, which is made on first use. Only the module that defines a type can see inside it.
#[derive(Default)]
pub struct Attached(FrozenVec<Box<Tagged<dyn Any>>>);

/// With the id beside it, a search calls nothing for the values that it passes over.
struct Tagged<T: ?Sized>(TypeId, T);

impl Attached {
    #[inline]
    pub fn get<T: Any + Default>(&self) -> &T {
        let found = self.0.iter().find(|it| it.0 == TypeId::of::<T>()).unwrap_or_else(|| self.attach::<T>());
        found.1.downcast_ref().expect("a value has the type of its tag")
    }

    #[cold]
    fn attach<T: Any + Default>(&self) -> &Tagged<dyn Any> {
        self.0.push_get(Box::new(Tagged(TypeId::of::<T>(), T::default())))
    }
}
