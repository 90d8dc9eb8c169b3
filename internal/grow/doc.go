// Package grow adds cases to a suite.
//
// [PromoteTrial], [PromoteBug] and [Move] put a failed answer, a bug report or an existing case in the
// regression bucket. Each is safe to repeat, and to call from several processes at once. A suite is not
// safe for concurrent use here: give each call its own, or take turns.
//
// [Generate] has a model draft new cases, or drafts attacks from the starter set.
// Drafts wait in a file that no run reads, until a person
// approves them with [DecideDrafts].
//
// An [Editor] changes the case files, and keeps their order, comments and form. An edit is saved only
// if reading the result gives every case as it was, but for the change asked for. So an unusual layout
// is refused, and never damaged.
package grow
