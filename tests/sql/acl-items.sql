-- A value of aclitem is checked, and respelled.
SELECT 'postgres=wr*/postgres'::aclitem, ' user "postgres" =*r/"postgres" '::aclitem, 'group pg_monitor=/postgres'::aclitem;
> aclitem | aclitem | aclitem
> postgres=r*w/postgres | postgres=r/postgres | pg_monitor=/postgres
SELECT '=m'::text::aclitem;
> WARNING 0L000: defaulting grantor to user ID 10
> aclitem
> =m/postgres
SELECT '""=r*/""'::aclitem;
> ERROR 22P02: a name must follow the "/" sign
> POSITION: 8
SELECT '=r/'::aclitem;
> ERROR 22P02: a name must follow the "/" sign
> POSITION: 8
SELECT '"no ""such"=r/postgres'::aclitem;
> ERROR 42704: role "no "such" does not exist
> POSITION: 8
SELECT '=r/nobody'::aclitem;
> ERROR 42704: role "nobody" does not exist
> POSITION: 8
SELECT 'postgres=z/postgres'::aclitem;
> ERROR 22P02: invalid mode character: must be one of "arwdDxtXUCTcsAm"
> POSITION: 8
SELECT 'junk'::aclitem;
> ERROR 22P02: unrecognized key word: "junk"
> HINT: ACL key word must be "group" or "user".
> POSITION: 8
SELECT 'group'::aclitem;
> ERROR 22P02: missing name
> HINT: A name must follow the "group" or "user" key word.
> POSITION: 8
SELECT 'user postgres'::aclitem;
> ERROR 22P02: missing "=" sign
> POSITION: 8
SELECT '=r/postgres x'::aclitem;
> ERROR 22P02: extra garbage at the end of the ACL specification
> POSITION: 8
