-- What PostgreSQL 18 says after `format-2-statistics.sql`.
SELECT * FROM pg_stats WHERE tablename IN ('parent', 'halved') ORDER BY tablename, attname, inherited;
> schemaname | tablename | attname | inherited | null_frac | avg_width | n_distinct | most_common_vals | most_common_freqs | histogram_bounds | correlation | most_common_elems | most_common_elem_freqs | elem_count_histogram | range_length_histogram | range_empty_frac | range_bounds_histogram
> public | halved | expr | f | 0.05 | 4 | -0.3 | {0,1} | {0.5,0.25} | {2,3,5,10} | -0.6754386 | NULL | NULL | NULL | NULL | NULL | NULL
> public | parent | list | f | 0 | 29 | -0.15 | {"{e1}","{e2}","{e0}"} | {0.35,0.35,0.3} | NULL | 0.36842105 | {e0,e1,e2} | {0.3,0.35,0.35,0.3,0.35,0} | {1,1,1,1} | NULL | NULL | NULL
> public | parent | list | t | 0 | 28 | -0.1904762 | {"{e1}","{e2}","{e0}"} | {0.33333334,0.33333334,0.2857143} | NULL | 0.18181819 | {e0,e1,e2} | {0.2857143,0.33333334,0.33333334,0.2857143,0.33333334,0} | {0,1,1,0.95238096} | NULL | NULL | NULL
> public | parent | n | f | 0.05 | 4 | -0.35 | {1,2} | {0.5,0.2} | {3,5,6,20} | -0.69298244 | NULL | NULL | NULL | NULL | NULL | NULL
> public | parent | n | t | 0.04761905 | 4 | -0.3809524 | {1,2} | {0.47619048,0.1904762} | {3,5,10,100} | -0.45112783 | NULL | NULL | NULL | NULL | NULL | NULL
> public | parent | span | f | 0 | 14 | -1 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | {1,7,13,20} | 0 | {"[1,2)","[7,14)","[13,26)","[20,40)"}
> public | parent | span | t | 0 | 13 | -1 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | {1,7,13,20} | 0.04761905 | {"[1,2)","[7,14)","[13,26)","[20,40)"}
SELECT relname, relpages, reltuples, relallvisible, relallfrozen FROM pg_class WHERE relname IN ('parent', 'child', 'halved') ORDER BY 1;
> relname | relpages | reltuples | relallvisible | relallfrozen
> child | 70 | 9000 | 60 | 50
> halved | 2 | 20 | 0 | 0
> parent | 1 | 20 | 0 | 0
