//go:build differential

package differential

import (
	"regexp"
	"strings"
)

const flatQueries = `
SELECT * FROM FLOWFILE
select ID, Name AS "Full name" from flowfile where qty > ${limit}
SELECT DISTINCT city, paid FROM FLOWFILE ORDER BY city, paid
SELECT * FROM FLOWFILE WHERE city = 'Köln' OR name LIKE '%o%'
SELECT id FROM FLOWFILE WHERE city = '東京'
SELECT id FROM FLOWFILE WHERE name NOT LIKE 'A_n%' AND city IS NOT NULL
SELECT id FROM FLOWFILE WHERE city NOT IN ('Paris', 'x') OR qty BETWEEN 2 AND 4
SELECT id FROM FLOWFILE WHERE paid AND NOT qty = 3
SELECT id FROM FLOWFILE WHERE paid = 'true'
SELECT id FROM FLOWFILE WHERE qty = '3' OR qty > '5'
SELECT id FROM FLOWFILE WHERE price > 2.5
SELECT id FROM FLOWFILE WHERE id < 0
SELECT 1 FROM FLOWFILE
SELECT *, 'x' AS tag, '${source}' AS origin FROM FLOWFILE
SELECT COUNT(*), COUNT(qty), COUNT(DISTINCT city) FROM FLOWFILE
SELECT COUNT(*) AS n, SUM(qty) AS s, MAX(name) AS m FROM FLOWFILE WHERE id < 0
SELECT city, SUM(qty) AS s, MIN(qty) AS lo, AVG(qty) AS mean FROM FLOWFILE GROUP BY city ORDER BY city
SELECT city, COUNT(*) AS n FROM FLOWFILE GROUP BY city HAVING COUNT(*) > 1 ORDER BY n DESC, 1
SELECT MAX(price) AS hi, MIN(name) AS first_name FROM FLOWFILE
SELECT id, qty FROM FLOWFILE ORDER BY qty DESC, id LIMIT 3 OFFSET 1
SELECT id, name FROM FLOWFILE ORDER BY name NULLS FIRST, id DESC
SELECT qty + 1 AS a, qty * id AS b, qty / 2 AS c, MOD(id, 3) AS d, -qty AS e, ABS(qty) AS f FROM FLOWFILE
SELECT qty * 1.5 AS a, qty + 0.25 AS b FROM FLOWFILE
SELECT id / 3.0 AS a FROM FLOWFILE
SELECT id / (id - id) AS a FROM FLOWFILE
SELECT POWER(qty, 2) AS a, SQRT(id) AS b, CAST(qty AS DOUBLE) / 3 AS c FROM FLOWFILE
SELECT ROUND(price, 1) AS a, FLOOR(price) AS b, CEIL(price) AS c FROM FLOWFILE
SELECT CAST(price AS INTEGER) AS a, CAST(qty AS VARCHAR) AS b, CAST(paid AS VARCHAR) AS c, CAST(qty AS BIGINT) AS d FROM FLOWFILE
SELECT CAST(price AS DECIMAL(10, 2)) AS a, CAST(qty AS DECIMAL(10, 2)) AS b FROM FLOWFILE
SELECT id, CAST(price AS DECIMAL(10, 1)) AS a FROM FLOWFILE
SELECT CAST(price AS VARCHAR) AS a, CAST(name AS VARCHAR(3)) AS b FROM FLOWFILE
SELECT CAST(name AS INTEGER) AS a FROM FLOWFILE
SELECT CAST(' 12 ' AS INTEGER) AS a, CAST('1.5' AS DOUBLE) AS b, CAST('TRUE' AS BOOLEAN) AS c, CAST(NULL AS VARCHAR) AS d FROM FLOWFILE
SELECT UPPER(name) AS a, LOWER(city) AS b, name || ' ' || city AS c, TRIM(BOTH 'b' FROM name) AS d FROM FLOWFILE
SELECT SUBSTRING(city FROM 2 FOR 3) AS a, SUBSTRING(city, 0, 2) AS b, POSITION('a' IN city) AS c, CHAR_LENGTH(city) AS d FROM FLOWFILE
SELECT REPLACE(name, 'o', '0') AS a, INITCAP(name) AS b FROM FLOWFILE
SELECT id, city || qty AS a FROM FLOWFILE
SELECT COALESCE(city, 'none') AS a, NULLIF(qty, 0) AS b, qty IS NULL AS c, qty > 2 AS d FROM FLOWFILE
SELECT CASE WHEN qty > 4 THEN 'big' WHEN qty > 1 THEN 'mid' END AS a, CASE city WHEN 'Paris' THEN 1 ELSE 0 END AS b FROM FLOWFILE
SELECT "day", "at" FROM FLOWFILE WHERE "day" > '2024-01-01'
SELECT id FROM FLOWFILE WHERE CAST("at" AS TIMESTAMP) >= TIMESTAMP '2024-01-01 00:00:00'
SELECT CAST("day" AS DATE) AS a, CAST("at" AS TIMESTAMP) AS b FROM FLOWFILE
SELECT CAST("day" AS VARCHAR) AS a, CAST("at" AS VARCHAR) AS b FROM FLOWFILE
SELECT EXTRACT(YEAR FROM CAST("day" AS DATE)) AS a, MONTH(CAST("day" AS DATE)) AS b, HOUR(CAST("at" AS TIMESTAMP)) AS c FROM FLOWFILE
SELECT TIMESTAMPADD(DAY, -1, CAST("day" AS DATE)) AS a, CAST("day" AS DATE) + INTERVAL '1' YEAR AS b FROM FLOWFILE
SELECT TIMESTAMPDIFF(DAY, CAST("day" AS DATE), DATE '2024-03-05') AS a, FLOOR(CAST("at" AS TIMESTAMP) TO HOUR) AS b FROM FLOWFILE
SELECT MIN("day") AS a, MAX("at") AS b FROM FLOWFILE
SELECT id, rn FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY city ORDER BY id DESC) AS rn FROM FLOWFILE) WHERE rn = 1 ORDER BY id
SELECT id, LEAD(qty) OVER (ORDER BY id) AS a, SUM(qty) OVER (ORDER BY id) AS b FROM FLOWFILE ORDER BY id
SELECT id, RANK() OVER (ORDER BY qty) AS a, DENSE_RANK() OVER (ORDER BY qty DESC) AS b FROM FLOWFILE ORDER BY id
SELECT id FROM FLOWFILE WHERE qty = (SELECT MAX(qty) FROM FLOWFILE)
SELECT id FROM FLOWFILE WHERE city IN (SELECT city FROM FLOWFILE WHERE paid) ORDER BY id
SELECT a.id, b.id AS other FROM FLOWFILE a LEFT JOIN FLOWFILE b ON a.qty = b.id ORDER BY 1, 2
SELECT id FROM FLOWFILE WHERE paid UNION ALL SELECT id FROM FLOWFILE
WITH t AS (SELECT city, qty FROM FLOWFILE WHERE qty > 0) SELECT LISTAGG(city, ',') AS a FROM t
SELECT id, price * qty AS a, price + 1 AS b, price / 2 AS c FROM FLOWFILE
SELECT id, CAST(price AS DECIMAL(10, 2)) * qty AS a, ROUND(CAST(price AS DECIMAL(10, 3)), 1) AS b FROM FLOWFILE
SELECT SUM(CAST(price AS DECIMAL(10, 2))) AS a, AVG(CAST(qty AS DOUBLE)) AS b, AVG(CAST(id AS DECIMAL(10, 2))) AS c FROM FLOWFILE
SELECT id, CAST(price AS FLOAT) AS a, CAST(id AS SMALLINT) AS c, CAST(id AS CHAR(3)) AS d FROM FLOWFILE
SELECT id, ROUND(id * 1234, -2) AS a, TRUNCATE(price, 1) AS b, SIGN(price) AS c, ROUND(price) AS d FROM FLOWFILE
SELECT id FROM FLOWFILE WHERE qty NOT IN (1, 2, NULL) OR city IS NOT DISTINCT FROM NULL
SELECT id FROM FLOWFILE WHERE city = 'Paris  ' OR city < 'L' OR name SIMILAR TO '[a-z]+'
SELECT id FROM FLOWFILE WHERE LOWER(city) LIKE 'par_s' AND paid IS NOT FALSE
SELECT id, COALESCE(price, 0) AS b, CASE WHEN paid THEN price ELSE qty END AS c FROM FLOWFILE
SELECT paid, SUM(CASE WHEN qty > 2 THEN 1 ELSE 0 END) AS a, COUNT(*) FILTER (WHERE qty > 2) AS b FROM FLOWFILE GROUP BY paid ORDER BY paid
SELECT UPPER(city) AS c, COUNT(*) FROM FLOWFILE GROUP BY UPPER(city) ORDER BY c DESC
SELECT id, CAST("at" AS DATE) AS a, CAST('08:15:00' AS TIME) AS b, DATE '2024-01-02' AS c FROM FLOWFILE WHERE CHAR_LENGTH(CAST("at" AS VARCHAR)) > 99
SELECT id, DAYOFWEEK(CAST("day" AS DATE)) AS a, WEEK(CAST("day" AS DATE)) AS b, QUARTER(CAST("day" AS DATE)) AS c, LAST_DAY(CAST("day" AS DATE)) AS d FROM FLOWFILE
SELECT id, TIME '08:15:00' AS a, TIMESTAMP '2024-01-02 03:04:05.678' AS b, DATE '2024-01-02' AS c FROM FLOWFILE
SELECT id, LAG(price) OVER (PARTITION BY paid ORDER BY id) AS a, COUNT(*) OVER (PARTITION BY city) AS b FROM FLOWFILE ORDER BY id
SELECT id, AVG(qty) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS a, FIRST_VALUE(city) OVER (ORDER BY id) AS b FROM FLOWFILE ORDER BY id
SELECT id, JSON_VALUE('{"a":{"b":"x"}}', '$.a.b') AS a, OVERLAY('abcd' PLACING '**' FROM 2) AS b FROM FLOWFILE
SELECT f.id FROM FLOWFILE f WHERE NOT EXISTS (SELECT 1 FROM FLOWFILE g WHERE g.city = f.city AND g.id > f.id) ORDER BY 1
SELECT id FROM FLOWFILE FETCH FIRST 2 ROWS ONLY
SELECT nosuch FROM FLOWFILE
`

const nestedQueries = `
SELECT * FROM FLOWFILE WHERE RPATH(address, '/zip') > 10000
SELECT id, address, tags, lines FROM FLOWFILE
SELECT id, RPATH_STRING(address, '/street') AS street, RPATH_INT(address, '/zip') AS zip, RPATH_DOUBLE(address, '/zip') AS d FROM FLOWFILE
SELECT id, RPATH(address, '/zip') AS zip, RPATH(address, '/none') AS nothing FROM FLOWFILE
SELECT id FROM FLOWFILE WHERE RPATH(address, '/street') = 'Main St'
SELECT id, RPATH(lines, '/sku') AS skus FROM FLOWFILE
SELECT id FROM FLOWFILE WHERE RPATH_STRING(address, '/street[contains(., "Main")]') IS NULL
SELECT id, CARDINALITY(tags) AS n, tags[1] AS tag FROM FLOWFILE
SELECT RPATH_LONG(address, '/zip') AS zip, COUNT(*) AS n FROM FLOWFILE GROUP BY RPATH_LONG(address, '/zip') ORDER BY 1
`

var _ = family("query", func(g *generator) {
	add := queryDifferences.adder(g)
	g.saved = regexp.MustCompile(`^typed (city, |id, (rn|RANK|qty)|TIMESTAMP|EXTRACT|ROUND|CAST|UPPER)`)
	each := func(statements string, build func(p props) []Case) {
		for line := range strings.Lines(strings.TrimSpace(statements)) {
			sql := strings.TrimSpace(line)
			name := strings.NewReplacer("SELECT ", "", " FROM FLOWFILE", "").Replace(sql)
			for i, kind := range []string{"inferred ", "typed "} {
				add(kind+name[:min(len(name), 60)], func() Case { return build(props{"out": sql})[i] })
			}
		}
	}
	each(flatQueries, func(p props) []Case {
		return []Case{
			onRecords("QueryRecord", p, jsonReader, jsonWriter, g.salesJSON(g.sales(7), false)),
			onRecords("QueryRecord", p, salesReader, with(with(csvWriter, "Null String", "-"), timeFormats...), salesCSV(g.sales(7), ',')),
		}
	})
	each(nestedQueries, func(p props) []Case {
		content := g.salesJSON(g.sales(4), true)
		return []Case{
			onRecords("QueryRecord", p, jsonReader, jsonWriter, content),
			onRecords("QueryRecord", p, service("AvroReader"), jsonWriter, asAvro(jsonReader, content, "NONE")),
		}
	})
	add("an equal price", func() Case {
		return onRecords("QueryRecord", props{"out": "SELECT a FROM FLOWFILE WHERE a = 19.99"}, jsonReader, jsonWriter, `[{"a":19.99},{"a":1200.05}]`)
	})
	g.each("several results", 8, func() Case {
		reader, content := g.someSales(5)
		return onRecords("QueryRecord", props{
			"few": "SELECT * FROM FLOWFILE WHERE qty < 3", "none": "SELECT id FROM FLOWFILE WHERE id < 0", "Include Zero Record FlowFiles": pick(g, onOff...),
		}, reader, pick(g, jsonWriter, csvWriter), content)
	})
	for name, sql := range map[string]string{
		"all": "SELECT * FROM FLOWFILE", "columns": `SELECT id, name, "day" FROM FLOWFILE`, "computed": "SELECT qty + 1 AS a, price * 2 AS b, 'x' AS c, qty > 1 AS d FROM FLOWFILE",
		"aggregates": "SELECT COUNT(*) AS a, MAX(price) AS b, SUM(qty) AS c FROM FLOWFILE",
	} {
		add("the schema of "+name, func() Case {
			return onRecords("QueryRecord", props{"out": sql}, salesReader, typedWriter, salesCSV(g.sales(2), ','))
		})
	}
	for name, c := range map[string][2]string{
		"mixed types":       {"SELECT * FROM FLOWFILE WHERE a = 'x'", "a,b\n1,2\nx,3\n"},
		"mixed numbers":     {"SELECT a, a * 2 AS b FROM FLOWFILE WHERE a > 1", "a\n1\n2.5\n3\n"},
		"an empty column":   {"SELECT * FROM FLOWFILE WHERE b IS NULL OR b = ''", "a,b\n1,\n"},
		"only a header":     {"SELECT a FROM FLOWFILE", "a,b\n"},
		"odd names":         {`SELECT "CO₂ (g/kWh)", "first name" AS n FROM FLOWFILE`, "first name,CO₂ (g/kWh)\nx,1\n"},
		"an emoji":          {"SELECT CHAR_LENGTH(a) AS n FROM FLOWFILE", "a\n😀\n"},
		"float sums":        {"SELECT SUM(a) AS s, MAX(a) AS m, AVG(a) AS v FROM FLOWFILE", "a\n1.5\n2.25\n"},
		"float filters":     {"SELECT a FROM FLOWFILE WHERE a >= 19.5", "a\n19.5\n20\n21.25\n"},
		"number text":       {"SELECT CAST(a AS DOUBLE) AS a, CAST(REPLACE(b, ',', '.') AS DECIMAL(8, 2)) AS b FROM FLOWFILE WHERE a <> 'n/a'", "a,b\n1.5,\"1,5\"\nn/a,2\n"},
		"a last semicolon":  {"SELECT a FROM FLOWFILE;", "a\n1\n"},
		"a decimal default": {"SELECT COALESCE(a, 0.5) AS a FROM FLOWFILE", "a\n1\n"},
		"a bad row":         {"SELECT * FROM FLOWFILE", "a,b\n1,2\n\"x,3\n"},
		"prices":            {"SELECT * FROM FLOWFILE WHERE CAST(total AS DOUBLE) <> CAST(n AS DOUBLE) * CAST(price AS DOUBLE)", "n,price,total\n2,2.5,5.0\n2,1.25,3.0\n"},
	} {
		add("CSV with "+name, func() Case { return onRecords("QueryRecord", props{"out": c[0]}, csvReader, jsonWriter, c[1]) })
	}
})

var queryDifferences = differences{
	"Refuses a closing `;`":            {"CSV with a last semicolon", "CSV with a decimal default", "an equal price"},
	"Refuses a literal beyond Latin-1": {"inferred id WHERE city = '東京'", "typed id WHERE city = '東京'", "inferred id WHERE paid = 'true'", "typed id WHERE paid = 'true'", "inferred id WHERE qty = '3'", "typed id WHERE qty = '3'", "inferred id, RPATH(", "typed id, RPATH(", "CSV with an emoji"},
	"wrap round at 32 bits":            {"the schema of aggregates", "the schema of computed"},
}
