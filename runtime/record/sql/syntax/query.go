package syntax

type statement struct {
	Query *Query `parser:"@@ ';'?"`
}

// A Query is one or more SELECTs, combined, ordered and cut short.
type Query struct {
	With   []*Named    `parser:"('WITH' @@ (',' @@)*)?"`
	First  *Term       `parser:"@@"`
	Rest   []*Combined `parser:"@@*"`
	Order  []*Ordering `parser:"('ORDER' 'BY' @@ (',' @@)*)?"`
	Limit  *int        `parser:"('LIMIT' (@Number | 'ALL'))?"`
	Offset int         `parser:"('OFFSET' @Number ('ROW' | 'ROWS')?)?"`
	Fetch  *int        `parser:"('FETCH' ('FIRST' | 'NEXT') @Number ('ROW' | 'ROWS') 'ONLY')?"`
}

// A Named query is one item of WITH.
type Named struct {
	Name    Name   `parser:"@(Word | Quoted)"`
	Columns []Name `parser:"('(' @(Word | Quoted) (',' @(Word | Quoted))* ')')?"`
	Query   *Query `parser:"'AS' '(' @@ ')'"`
}

// A Term is a SELECT, or a query in parentheses.
type Term struct {
	Select *Select `parser:"@@"`
	Query  *Query  `parser:"| '(' @@ ')'"`
}

// A Combined term follows UNION, INTERSECT or EXCEPT.
type Combined struct {
	Operator Word  `parser:"@('UNION' | 'INTERSECT' | 'EXCEPT')"`
	All      bool  `parser:"(@'ALL' | 'DISTINCT')?"`
	Term     *Term `parser:"@@"`
}

// A Select is SELECT and its clauses.
type Select struct {
	Distinct bool           `parser:"'SELECT' (@'DISTINCT' | 'ALL')?"`
	Items    []*Item        `parser:"@@ (',' @@)*"`
	From     *Table         `parser:"('FROM' @@"`
	Joins    []*Join        `parser:"@@*)?"`
	Where    *Expression    `parser:"('WHERE' @@)?"`
	Group    []*Expression  `parser:"('GROUP' 'BY' @@ (',' @@)*)?"`
	Having   *Expression    `parser:"('HAVING' @@)?"`
	Windows  []*NamedWindow `parser:"('WINDOW' @@ (',' @@)*)?"`
}

// An Item is one column of a result, or all of a table's.
type Item struct {
	Table Name        `parser:"( ((?= (Word | Quoted) '.' '*') @(Word | Quoted) '.')?"`
	Star  bool        `parser:"  @'*'"`
	Value *Expression `parser:"| @@"`
	Alias Name        `parser:"  ('AS' @(Word | Quoted | String) | @(Word | Quoted))? )"`
}

// A Table is what FROM or JOIN reads.
type Table struct {
	Query   *Query `parser:"( '(' @@ ')'"`
	Name    Name   `parser:"| @(Word | Quoted) )"`
	Alias   Name   `parser:"('AS'? @(Word | Quoted)"`
	Columns []Name `parser:"('(' @(Word | Quoted) (',' @(Word | Quoted))* ')')? )?"`
}

// A Join adds a table to those before it.
type Join struct {
	Natural bool        `parser:"( ',' | @'NATURAL'?"`
	Side    Word        `parser:"  (@('LEFT' | 'RIGHT' | 'FULL') 'OUTER'? | 'INNER' | 'CROSS')? 'JOIN' )"`
	Table   *Table      `parser:"@@"`
	On      *Expression `parser:"( 'ON' @@"`
	Using   []Name      `parser:"| 'USING' '(' @(Word | Quoted) (',' @(Word | Quoted))* ')' )?"`
}

// An Ordering is one key of ORDER BY.
type Ordering struct {
	Value      *Expression `parser:"@@"`
	Descending bool        `parser:"(@'DESC' | 'ASC')?"`
	Nulls      Word        `parser:"('NULLS' @('FIRST' | 'LAST'))?"`
}

// A NamedWindow is one item of WINDOW.
type NamedWindow struct {
	Name   Name    `parser:"@(Word | Quoted) 'AS'"`
	Window *Window `parser:"@@"`
}

// A Window is what follows OVER.
type Window struct {
	Name      Name          `parser:"@(Word | Quoted) | '('"`
	Partition []*Expression `parser:"('PARTITION' 'BY' @@ (',' @@)*)?"`
	Order     []*Ordering   `parser:"('ORDER' 'BY' @@ (',' @@)*)?"`
	Unit      Word          `parser:"(@('ROWS' | 'RANGE')"`
	Bounds    []*Bound      `parser:"('BETWEEN' @@ 'AND' @@ | @@))? ')'"`
}

// A Bound is one end of a window's frame. With no Side it is the current row.
type Bound struct {
	Rows *int `parser:"'CURRENT' 'ROW' | (@Number | 'UNBOUNDED')"`
	Side Word `parser:"@('PRECEDING' | 'FOLLOWING')"`
}
