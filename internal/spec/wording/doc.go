// Package wording has the small rules that every reader of users' text shares:
// how names are compared, how a value is quoted in an error, and which word to
// suggest for a misspelt one.
package wording
