# A notification is sent at the commit, once, and reaches a listener only between its transactions.

session sender
step begin   { BEGIN; }
step send    { NOTIFY c, 'a'; NOTIFY c, 'b'; NOTIFY c, 'a'; NOTIFY other; }
step undone  { SAVEPOINT s; NOTIFY c, 'again'; NOTIFY c, 'never'; ROLLBACK TO s; NOTIFY c, 'again'; }
step commit  { COMMIT; }
step abort   { ROLLBACK; }
step own     { NOTIFY d, 'own'; LISTEN d; }
teardown     { UNLISTEN *; }

session listener
setup        { LISTEN c; }
step enter   { BEGIN; }
step look    { SELECT 1 AS one; }
step leave   { COMMIT; }
step stop    { UNLISTEN c; }
teardown     { UNLISTEN *; }

permutation begin send undone look commit look
permutation begin send abort look
permutation enter send look leave
permutation enter send stop leave look
permutation own
