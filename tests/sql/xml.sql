CREATE TABLE notes (id int, body xml);
INSERT INTO notes VALUES (1, '<x:a b="&lt;&#10;">t</x:a>'), (2, 'a<b/><![CDATA[&]]>'), (3, ''), (4, '<?xml version="1.0"?><a/>'),
  (5, '<?xml version="1.0" encoding="latin1" standalone="yes"?><a/>'), (6, '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>');
> (6)
SELECT body, body::text, body IS DOCUMENT, body IS NOT DOCUMENT FROM notes ORDER BY id;
> body | body | ?column? | ?column?
> <x:a b="&lt;&#10;">t</x:a> | <x:a b="&lt;&#10;">t</x:a> | t | f
> a<b/><![CDATA[&]]> | a<b/><![CDATA[&]]> | f | t
>  |  | f | t
> <a/> | <?xml version="1.0"?><a/> | t | f
> <?xml version="1.0" standalone="yes"?><a/> | <?xml version="1.0" encoding="latin1" standalone="yes"?><a/> | t | f
> <!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a> | <!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a> | t | f
SELECT xmlagg(body ORDER BY id) FROM notes WHERE id < 6;
> xmlagg
> <x:a b="&lt;&#10;">t</x:a>a<b/><![CDATA[&]]><a/><a/>
SELECT body FROM notes ORDER BY body;
> ERROR 42883: could not identify an ordering operator for type xml
> HINT: Use an explicit ordering operator or modify the query.
> POSITION: 33
SELECT text, xml_is_well_formed(text), xml_is_well_formed_document(text) FROM unnest(ARRAY['<a', '<a>', '</a>', '<a></b>',
  '&e;', 'a & b', '<a b="1" b="2"/>', '<a b=1/>', '<a/><b/>', '<?xml?><a/>', 'a<?xml version="1.0"?>', '<!-- -- -->', ']]>',
  '<!DOCTYPE a><a/><b/>', '<!--c--><a/> ', '<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>', '&#0;', repeat('<a>', 9)]) text;
> text | xml_is_well_formed | xml_is_well_formed_document
> <a | f | f
> <a> | f | f
> </a> | f | f
> <a></b> | f | f
> &e; | f | f
> a & b | f | f
> <a b="1" b="2"/> | f | f
> <a b=1/> | f | f
> <a/><b/> | t | f
> <?xml?><a/> | f | f
> a<?xml version="1.0"?> | f | f
> <!-- -- --> | f | f
> ]]> | f | f
> <!DOCTYPE a><a/><b/> | f | f
> <!--c--><a/>  | t | t
> <!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a> | t | t
> &#0; | f | f
> <a><a><a><a><a><a><a><a><a> | f | f
DO $$ BEGIN PERFORM '<a'::xml; EXCEPTION WHEN invalid_xml_content THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: invalid XML content
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
SET xmloption = document;
DO $$ BEGIN PERFORM 'a'::xml; EXCEPTION WHEN invalid_xml_document THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: invalid XML document
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
RESET xmloption;
SELECT xml_is_well_formed(repeat('<a>', 100000) || repeat('</a>', 100000));
> xml_is_well_formed
> f

SELECT xmlcomment('a'), xmltext('<"''&>'), xmlconcat('<a/>', NULL, '<?xml version="1.1"?><b/>'),
  xmlconcat('<?xml version="1.1"?><a/>', '<?xml version="1.1" standalone="no"?><b/>'), xmlconcat(NULL);
> xmlcomment | xmltext | xmlconcat | xmlconcat | xmlconcat
> <!--a--> | &lt;&quot;'&amp;&gt; | <a/><b/> | <?xml version="1.1"?><a/><b/> | NULL
SELECT xmlcomment('a--');
> ERROR 2200S: invalid XML comment
SELECT xmlserialize(DOCUMENT 'a' AS text);
> ERROR 2200L: not an XML document
SELECT xmlelement(NAME "a b", xmlattributes(id, '<"é' AS y, NULL AS z), 'a<"', true, timestamp '2000-01-01 1:2',
  '\x01'::bytea, ARRAY[1, 2], body, NULL), xmlelement(NAME a), xmlelement(NAME a, ''), xmlforest(id, NULL AS b)
  FROM notes WHERE id = 4;
> xmlelement | xmlelement | xmlelement | xmlforest
> <a_x0020_b id="4" y="&lt;&quot;&#xE9;">a&lt;"true2000-01-01T01:02:00AQ==<element>1</element><element>2</element><a/></a_x0020_b> | <a/> | <a></a> | <id>4</id>
SELECT xmlelement(NAME a, xmlattributes(1));
> ERROR 42601: unnamed XML attribute value must be a column reference
> POSITION: 41
CREATE VIEW built AS SELECT xmlparse(DOCUMENT '<a/>'), xmlparse(CONTENT 'a' PRESERVE WHITESPACE) AS b,
  xmlserialize(CONTENT '<a/>' AS text), xmlconcat('<a/>', '<b/>'), '<a/>'::xml IS DOCUMENT AS d,
  xmlelement(NAME a, xmlattributes(1 AS x), 2, 3), xmlelement(NAME "B") AS e, xmlforest(1 AS a), xmlpi(NAME a, ' b');
TABLE built;
> xmlparse | b | xmlserialize | xmlconcat | d | xmlelement | e | xmlforest | xmlpi
> <a/> | a | <a/> | <a/><b/> | t | <a x="1">23</a> | <B/> | <a>1</a> | <?a b?>
SELECT pg_get_viewdef('built');
> pg_get_viewdef
>  SELECT XMLPARSE(DOCUMENT '<a/>'::text STRIP WHITESPACE) AS "xmlparse",
>     XMLPARSE(CONTENT 'a'::text PRESERVE WHITESPACE) AS b,
>     XMLSERIALIZE(CONTENT '<a/>'::xml AS text NO INDENT) AS "xmlserialize",
>     XMLCONCAT('<a/>'::xml, '<b/>'::xml) AS "xmlconcat",
>     '<a/>'::xml IS DOCUMENT AS d,
>     XMLELEMENT(NAME a, XMLATTRIBUTES(1 AS x), 2, 3) AS "xmlelement",
>     XMLELEMENT(NAME "B") AS e,
>     XMLFOREST(1 AS a) AS "xmlforest",
>     XMLPI(NAME a, ' b'::text) AS "xmlpi";
