-- pgcrypto and uuid-ossp.
CREATE SCHEMA tools;
CREATE EXTENSION pgcrypto SCHEMA tools;
SELECT digest('a', 'md5');
> ERROR 42883: function digest(unknown, unknown) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
SELECT uuid_extract_version(tools.gen_random_uuid());
> uuid_extract_version
> 4
SET search_path = public, tools;
SELECT a, left(digest('é', a)::text, 18), left(hmac('\x00ff'::bytea, repeat('k', 200)::bytea, a)::text, 18)
FROM unnest('{MD5,sha1,sha224,sha256,sha384,sha512,sha512-256,sha3-256,ripemd160}'::text[]) a;
> a | left | left
> MD5 | \x66ddcd97cfdeabb2 | \x942b1e0eb9799a0c
> sha1 | \xbf15be717ac1b080 | \xd3b6bf7c2e23f724
> sha224 | \x33dd9448e5538d16 | \xc8472f1a69b05b0f
> sha256 | \x4a99557e4033c353 | \x0a06874ecbdfff50
> sha384 | \x41a2ddb34dca0b40 | \xbc559d57e54cc86b
> sha512 | \x9e2ad28633f24451 | \x68afc0a059701fa9
> sha512-256 | \xe08ef7b9eed51515 | \x0ca0ec3bc460affa
> sha3-256 | \x9e9bf67e95b10ed4 | \x8f8a37e5c1219361
> ripemd160 | \x955b38b84ca8505c | \x95f6708c7b2dc10a
SELECT digest('a', 'crc');
> ERROR 22023: Cannot use "crc": No such hash algorithm
SELECT crypt('sécret', a) FROM unnest(ARRAY['$2a$04$abcdefghijklmnopqrstuv', '$1$saltsaltsalt', '$1$', '$5$rounds=1000$ab',
  '$6$rounds=1001$0123456789abcdefgh$x']) a;
> crypt
> $2a$04$abcdefghijklmnopqrstuuxgaAVrATsv2cxAkEB3ENsaS.NPyRuGO
> $1$saltsalt$JuLe1nEZL3b8Xr5YCXO7u1
> $1$$CPNEghAfBMkw9zb4Qsx8L1
> $5$rounds=1000$ab$Xr0/LVJ8Kbxcu4dgaXgm/Og2x6WUyZnBLAH68YQbOp2
> $6$rounds=1001$0123456789abcdef$k/U.17UQ1g9hXundN2hdZmPT9nZKGS/HshCs2uFZ9bgsH5ZgJlw4BSvshwsbL7tK4kc3qf9URuOmlNqsHaLtm1
SELECT crypt(repeat('long', 30), '$2a$04$......................'), crypt('', '$5$ab');
> crypt | crypt
> $2a$04$......................6BmpsqCAtZJOTySpRoJg2zh9XXOQjY2 | $5$ab$qRq/oZkUn9lJUSIcgVT3NbpSDsjn.r137TBSoCt2kCA
SELECT crypt('a', '$5$rounds=1$ab');
> NOTICE 22003: rounds=1 is below supported value (1000), using 1000 instead
> crypt
> $5$rounds=1000$ab$P3cd6wKZFPAbfMhUgY7dLo0GqpWrBa.JqjfkdKvfAK/
SELECT crypt('a', '$2a$03$abcdefghijklmnopqrstuv');
> ERROR 22023: invalid salt
SELECT crypt('a', '$2a$04$short');
> ERROR 22023: invalid salt
SELECT crypt('a', '$6$a!');
> ERROR 22023: invalid character in salt string: "!"
SELECT crypt('a', '');
> ERROR 22023: invalid salt
SELECT left(salt, 3), length(salt), crypt('a', crypt('a', salt)) = crypt('a', salt)
FROM unnest(ARRAY[gen_salt('bf', 4), gen_salt('md5'), gen_salt('sha256crypt', 1000), gen_salt('SHA512crypt', 1000)]) salt;
> left | length | ?column?
> $2a | 29 | t
> $1$ | 11 | t
> $5$ | 31 | t
> $6$ | 31 | t
SELECT left(gen_salt('bf'), 7), gen_salt('bf') = gen_salt('bf');
> left | ?column?
> $2a$06$ | f
SELECT gen_salt('bf', 32);
> ERROR 22023: gen_salt: Incorrect number of rounds
SELECT gen_salt('rot13');
> ERROR 22023: gen_salt: Unknown salt algorithm
SELECT length(gen_random_bytes(33)), gen_random_bytes(16) = gen_random_bytes(16), uuid_extract_version(gen_random_uuid());
> length | ?column? | uuid_extract_version
> 33 | f | 4
SELECT gen_random_bytes(1025);
> ERROR 39000: Length not in range
CREATE EXTENSION "uuid-ossp";
SELECT uuid_nil(), uuid_ns_oid(), uuid_ns_x500(), uuid_generate_v3(uuid_ns_url(), 'é'), uuid_generate_v5(uuid_ns_dns(), 'a.org');
> uuid_nil | uuid_ns_oid | uuid_ns_x500 | uuid_generate_v3 | uuid_generate_v5
> 00000000-0000-0000-0000-000000000000 | 6ba7b812-9dad-11d1-80b4-00c04fd430c8 | 6ba7b814-9dad-11d1-80b4-00c04fd430c8 | cf43a1a7-73ba-3f29-a1f8-6a00e2deece6 | d47e5b5d-3606-5e46-95ea-c0d877f5358d
SELECT uuid_extract_version(a), uuid_extract_timestamp(a) - now() BETWEEN '-1 hour' AND '1 hour'
FROM unnest(ARRAY[uuid_generate_v1(), uuid_generate_v1mc(), uuid_generate_v4()]) a;
> uuid_extract_version | ?column?
> 1 | t
> 1 | t
> 4 | NULL
