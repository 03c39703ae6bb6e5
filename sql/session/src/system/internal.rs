//! Functions that cannot be called by name. The binder calls each for some piece of syntax.

use tuplock_backend::SystemFunction;
use tuplock_backend::system::Body;
use tuplock_types::{Signature, Type};

/// The arguments are the rows, and how many the planner is to expect.
pub static TRANSITION_TABLE: SystemFunction = SystemFunction {
    signature: Signature::new("transition table", &[Type::RECORD_ARRAY, Type::INT8], Type::RECORD).stable(),
    body: Body::Rows(&[], |_, args| {
        Box::pin(async {
            Ok(args[0].as_array().values().iter().map(|row| row.as_record().values().to_vec()).collect())
        })
    }),
};

/// The condition `CURRENT OF cursor`, given a table and the `tableoid` of a row. The planner turns it into a scan, so
/// it is called only to recheck a newer version of the row, which is still the same row.
pub static CURRENT_OF: SystemFunction = SystemFunction {
    signature: Signature::new("current of", &[Type::TEXT, Type::OID, Type::OID], Type::BOOL).stable(),
    body: Body::Plain(|_, _| Ok(true.into())),
};

/// The arguments are the condition, the depth, and a column that ties the condition to the scan of its table.
pub static SECURITY_MARK: SystemFunction = SystemFunction {
    signature: Signature::new("security barrier", &[Type::BOOL, Type::INT4, Type::OID], Type::BOOL).stable(),
    body: Body::Plain(|_, args| Ok(args[0].clone())),
};

pub static SECURITY_FENCE: SystemFunction = SystemFunction {
    signature: Signature::new("security fence", &[], Type::INT8).stable(),
    body: Body::Plain(|_, _| Ok(0.into())),
};
