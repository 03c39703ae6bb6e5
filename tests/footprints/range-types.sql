CREATE TYPE span AS RANGE (subtype = int);
CREATE FUNCTION seconds(time, time) RETURNS float8 IMMUTABLE RETURN extract(epoch FROM $1 - $2);
CREATE TYPE timerange AS RANGE (subtype = time, subtype_diff = seconds);
CREATE TABLE booking (id int PRIMARY KEY, seats span, hours timemultirange, place point, note xml);
CREATE INDEX booking_seats ON booking USING gist (seats);
CREATE TABLE room (id int, free span_multirange);
CREATE VIEW first_rows AS SELECT span(1, 10);
-- statements
CREATE TYPE floatrange AS RANGE (subtype = float8, subtype_diff = float8mi)
ALTER TYPE span RENAME TO stretch
ALTER TYPE span_multirange RENAME TO stretches
COMMENT ON TYPE span IS 'seats in a row'
DROP TYPE span CASCADE
DROP TYPE timerange CASCADE
DROP FUNCTION seconds CASCADE
ALTER TABLE room ADD COLUMN hours timerange
ALTER TABLE booking ALTER seats TYPE span_multirange USING multirange(seats)
ALTER TABLE booking ALTER note TYPE text
CREATE INDEX ON booking USING spgist (place)
UPDATE booking SET place[0] = 1
