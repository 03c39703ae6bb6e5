SELECT tablename, spcoptions FROM pg_tables JOIN pg_tablespace ON spcname = tablespace WHERE schemaname = 'public';
> tablename | spcoptions
> slot | {seq_page_cost=2}
INSERT INTO slot VALUES (2, '[4,6)');
> ERROR 23P01: conflicting key value violates exclusion constraint "slot_during_excl"
> DETAIL: Key (during)=([4,6)) conflicts with existing key (during)=([1,5)).
> NAMES: public, slot, slot_during_excl
INSERT INTO sale VALUES ('[1,2)', '[1,2)');
> ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_item_valid_fkey"
> DETAIL: Key (item, valid)=([1,2), [1,2)) is not present in table "price".
> NAMES: public, sale, sale_item_valid_fkey
SELECT * FROM pg_publication_tables ORDER BY 1;
> pubname | schemaname | tablename | attnames | rowfilter
> some_rows | public | slot | {id} | (id > 0)
> whole_shop | shop | cart | {a} | NULL
DELETE FROM shop.cart;
> ERROR 55000: cannot delete from table "cart" because it does not have a replica identity and publishes deletes
> HINT: To enable deleting from the table, set REPLICA IDENTITY using ALTER TABLE.
SELECT srvtype, srvversion, srvoptions, umoptions FROM pg_foreign_server JOIN pg_user_mappings ON srvid = oid;
> srvtype | srvversion | srvoptions | umoptions
> shelf | 1 | {dbname=depot} | {user=guest}
SELECT ftoptions, attfdwoptions FROM pg_foreign_table JOIN pg_attribute ON attrelid = ftrelid AND attnum = 1;
> ftoptions | attfdwoptions
> {table_name=near} | {column_name=b}
ALTER SERVER depot OPTIONS (zzzzzz '1');
> ERROR HV00D: invalid option "zzzzzz"
