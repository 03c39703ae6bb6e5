-- These take a time that grows with the sum of their arguments' lengths, and not with the product.
SELECT translate('abcab', 'aba', 'xyz'), translate('añb', 'ñab', 'é'), translate('abc', '', 'x');
> translate | translate | translate
> xycxy | é | abc
SELECT length(translate(repeat('b', 20000), repeat('a', 2000) || 'b', repeat('é', 2001)));
> length
> 20000
SELECT btrim('ñabñ', repeat('x', 100) || 'ñ'), ltrim('ñabñ', repeat('ñ', 100)), rtrim('ñabñ', repeat('ñb', 100)), btrim('ab', '');
> btrim | ltrim | rtrim | btrim
> ab | abñ | ña | ab
SELECT btrim('\x00ff01ff'::bytea, '\xff00'), ltrim('\x0000'::bytea, '\x00'), rtrim('\x0100'::bytea, '\x00'), btrim('\x01'::bytea, '');
> btrim | ltrim | rtrim | btrim
> \x01 | \x | \x01 | \x01
SELECT position(''::bytea IN ''::bytea), position('c'::bytea IN 'abc'::bytea), position('d'::bytea IN 'abc'::bytea);
> position | position | position
> 1 | 3 | 0
SELECT position((repeat('a', 2000) || 'b')::bytea IN (repeat('a', 20000) || 'b')::bytea);
> position
> 18001
