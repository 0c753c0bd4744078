package complete

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

const (
	// openers start the statements that the shell runs.
	openers = `BEGIN COMMIT DELETE EXPLAIN INSERT PRAGMA ROLLBACK SELECT UPDATE VALUES WITH`
	// keywords are worth offering inside a statement.
	keywords = `ALL AND AS ASC BETWEEN BY CASE CAST COLLATE CROSS DEFAULT DELETE DESC DISTINCT ELSE END ESCAPE EXCEPT EXISTS
		FALSE FILTER FROM FULL GLOB GROUP HAVING IN INNER INSERT INTERSECT INTO IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL
		OFFSET ON OR ORDER OUTER OVER PARTITION PLAN QUERY RECURSIVE RIGHT SELECT SET THEN TRUE UNION UPDATE USING VALUES
		WHERE WHEN WINDOW WITH`
	// reserved are the other words that SQLite does not take as a bare name.
	reserved = `ADD ALTER AUTOINCREMENT CHECK COMMIT CONSTRAINT CREATE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP DEFERRABLE
		DROP FOREIGN INDEX ISNULL NOTHING NOTNULL PRIMARY RAISE REFERENCES RETURNING TABLE TO TRANSACTION UNIQUE`
)

func isKeyword(word string) bool {
	return slices.Contains(strings.Fields(keywords+" "+reserved), strings.ToUpper(word))
}

// StartsWithVerb reports whether the first word of a statement is one that SQLite knows there.
func StartsWithVerb(statement string) bool {
	const refused = ` ALTER ANALYZE ATTACH CREATE DETACH DROP END REINDEX RELEASE REPLACE SAVEPOINT VACUUM`
	for first := range sqltext.Tokens(statement) {
		return first.IsAny(strings.Fields(openers + refused)...)
	}
	return false
}
