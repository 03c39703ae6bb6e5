-- Rows with equal keys come out of a sort in PostgreSQL's order, which is the order in which they are locked.
CREATE TABLE job AS SELECT id, id * 37 % 11 % 4 AS priority FROM generate_series(1, 300) id;
> (300)
SELECT array(SELECT id FROM job WHERE id <= 6 ORDER BY priority);
> array
> {1,2,3,4,5,6}
SELECT array(SELECT id FROM job WHERE id <= 7 ORDER BY priority);
> array
> {1,2,3,4,5,6,7}
SELECT array(SELECT id FROM job WHERE id <= 25 ORDER BY priority DESC);
> array
> {21,20,10,9,8,17,19,6,7,18,3,4,5,14,15,16,25,13,2,11,12,1,22,23,24}
SELECT md5(array(SELECT id FROM job ORDER BY priority)::text);
> md5
> bb33299f8bb9f5f9a8f31ee752e11c11
SELECT md5(array(SELECT id FROM job ORDER BY id * 7919 % 101, priority)::text);
> md5
> 98448f91d5bbfff906aea70455e3881d
SELECT id FROM job ORDER BY priority LIMIT 3 FOR UPDATE SKIP LOCKED;
> id
> 167
> 166
> 165
SELECT string_agg(id::text, ' ' ORDER BY priority) FROM job WHERE id <= 45;
> string_agg
> 1 2 11 12 13 22 23 24 33 34 35 44 45 14 15 16 38 25 26 27 3 4 5 36 37 7 8 28 29 30 41 17 18 19 39 40 6 21 31 32 43 42 9 10 20
SELECT id, row_number() OVER (ORDER BY priority) FROM job WHERE id <= 9;
> id | row_number
> 1 | 1
> 2 | 2
> 3 | 3
> 4 | 4
> 5 | 5
> 6 | 6
> 7 | 7
> 8 | 8
> 9 | 9
