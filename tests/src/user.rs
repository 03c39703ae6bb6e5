//! A session on an engine in this thread, for tests that need the simulated clock or a disk of their own.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_session::{Client, Engine, Login, Reply, Session};

/// Keeps the first value of each row, or an error's message.
#[derive(Default)]
struct Answers(RefCell<Vec<String>>);

impl Client for Answers {
    fn send(&self, reply: Reply<'_>) {
        match reply {
            Reply::Row { columns: 1, values } => self.0.borrow_mut().push(String::from_utf8_lossy(&values[4..]).into()),
            Reply::Report(report) => self.0.borrow_mut().push(report.message.clone()),
            _ => {}
        }
    }
}

pub struct User(Session, Rc<Answers>);

impl User {
    pub async fn new(engine: &Arc<Engine>) -> User {
        let login = Login { user: "postgres".into(), database: "postgres".into(), settings: Vec::new(), address: None };
        let answers = Rc::new(Answers::default());
        User(Session::open(engine, login, answers.clone()).await.unwrap(), answers)
    }

    pub async fn ask(&mut self, sql: &str) -> String {
        let _ = self.0.query(sql).await;
        self.0.ready();
        self.1.0.take().join(",")
    }

    pub async fn run(&mut self, sql: &str) {
        assert_eq!(self.ask(sql).await, "", "{sql}");
    }

    pub async fn number(&mut self, sql: &str) -> u64 {
        self.ask(sql).await.parse().unwrap()
    }
}
