-- Asking whether a text is a value, and other small functions on text and numbers.
select * from pg_input_error_info('x','int'), pg_input_is_valid('abc','varchar(2)');
> message | detail | hint | sql_error_code | pg_input_is_valid
> invalid input syntax for type integer: "x" | NULL | NULL | 22P02 | f
select * from pg_input_error_info('1','int');
> message | detail | hint | sql_error_code
> NULL | NULL | NULL | NULL
select pg_input_is_valid('x','nosuch');
> ERROR 42704: type "nosuch" does not exist
select parse_ident('"A".b.C'), parse_ident('a.b()',false), crc32('abc'), crc32c('abc'), to_regtypemod('varchar(5)'), oidvectortypes('23 25');
> parse_ident | parse_ident | crc32 | crc32c | to_regtypemod | oidvectortypes
> {A,b,c} | {a,b} | 891568578 | 910901175 | 9 | integer, text
select parse_ident('a.');
> ERROR 22023: string is not a valid identifier: "a."
> DETAIL: No valid identifier after ".".
select parse_ident('a b');
> ERROR 22023: string is not a valid identifier: "a b"
select 'a'::text ~<~ 'b', ts_token_type('a.b');
> ERROR 3F000: schema "a" does not exist
create domain positive as int check (value > 0);
select pg_input_is_valid('1', 'positive'), pg_input_is_valid('{1,0}', 'positive[]'), (pg_input_error_info('0', 'positive')).message;
> pg_input_is_valid | pg_input_is_valid | message
> t | f | value for domain positive violates check constraint "positive_check"
select 'B'::text ~<~ 'a', 'a '::bpchar ~>=~ 'a'::bpchar, pg_lsn(16::numeric), uuid_extract_timestamp(uuidv7('1 day')) > now();
> ?column? | ?column? | pg_lsn | ?column?
> t | t | 0/10 | t
select interval '-9223372036854775808 us';
> interval
> -2562047788:00:54.775808
select interval '2147483647 decades';
> ERROR 22015: interval field value out of range: "2147483647 decades"
> POSITION: 17
select cidr('192.168.1.2/30');
> ERROR 22P02: invalid cidr value: "192.168.1.2/30"
> DETAIL: Value has bits set to right of mask.
> POSITION: 13
select pg_lsn('0/1');
> pg_lsn
> 0/1
