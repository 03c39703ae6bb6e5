CALL splice();
TABLE forms;
> object | list | parsed | scalar | serialized | is_value | is_scalar | is_array | is_object | or_true | or_unknown | or_false | value | item | unquoted | wrapped | several | joined
> {"k": {"a": [1, 2], "b": "x"}} | [1] | [1] | 1 | {"a": [1, 2], "b": "x"} | t | f | f | t | t | NULL | f | none | [] | x | ["x"] | [1, 2] | 189
SELECT reloptions FROM pg_class WHERE oid = 'pg_toast.documents_toast'::regclass;
> reloptions
> {autovacuum_enabled=false}
SELECT relname FROM pg_class WHERE relname = 'documents' FOR UPDATE NOWAIT;
> ERROR 55P03: could not obtain lock on row in relation "pg_class"
ROLLBACK PREPARED 'reader';
SELECT relname FROM pg_class WHERE relname = 'documents' FOR UPDATE NOWAIT;
> relname
> documents
