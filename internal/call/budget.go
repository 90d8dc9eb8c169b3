package call

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// ErrBudgetSpent is in the error of a call that the budget cannot cover.
var ErrBudgetSpent = errors.New("the budget is used up")

// A Budget is a limit in US dollars. It is safe for concurrent use.
type Budget struct {
	// Name is the setting that the limit comes from, such as --max-cost.
	Name  string
	limit float64

	mu              sync.Mutex
	spent, reserved float64
	reservations    int
	freed           chan struct{}
	// stopped is the error of the first call that could not be covered.
	stopped error
}

// NewBudget returns a budget of which nothing is spent.
func NewBudget(name string, limit float64) *Budget {
	return &Budget{Name: name, limit: limit, freed: make(chan struct{})}
}

// BudgetOf returns the budget of --max-cost, or nil where that is not set.
func BudgetOf(limit *float64) (*Budget, error) {
	switch {
	case limit == nil:
		return nil, nil
	case *limit >= 0 && !math.IsInf(*limit, 1):
		return NewBudget("--max-cost", *limit), nil
	}
	return nil, problem.Errorf("--max-cost is %v; write a sum in US dollars, such as 2.50", *limit)
}

// Spent returns the cost of the calls so far. A call whose cost was not reported counts at its most.
func (b *Budget) Spent() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *Budget) wake() {
	close(b.freed)
	b.freed = make(chan struct{})
}

// A Reservation is money set aside for one call.
type Reservation struct {
	Amount float64
	budget *Budget
}

// Reserve sets aside the amount most, and waits for other calls to release theirs if too little is left. With no other
// call to wait for, it takes what is left, as long as that covers least. Otherwise it fails with [ErrBudgetSpent],
// marked by [eval.Stop], and so does every later call. The budget therefore runs out only when no paid call is in
// flight.
func (b *Budget) Reserve(ctx context.Context, least, most float64) (*Reservation, error) {
	for ctx.Err() == nil {
		b.mu.Lock()
		left, freed := b.limit-b.spent-b.reserved, b.freed
		if b.stopped == nil && b.reservations == 0 && left < least {
			b.stopped = eval.Stop(fmt.Errorf("%w: %s is $%s, $%.4f is spent, and the next call may cost $%.4f",
				ErrBudgetSpent, b.Name, strconv.FormatFloat(b.limit, 'f', -1, 64), b.spent, least))
		}
		switch err := b.stopped; {
		case err != nil:
			b.mu.Unlock()
			return nil, err
		case left >= most, b.reservations == 0:
			hold := &Reservation{min(most, left), b}
			b.reserved, b.reservations = b.reserved+hold.Amount, b.reservations+1
			b.mu.Unlock()
			return hold, nil
		}
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// Renew is for an attempt whose reply was lost. If the budget covers another attempt, it counts the lost one as spent
// and returns true.
func (h *Reservation) Renew() bool {
	b := h.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent+b.reserved+h.Amount > b.limit {
		return false
	}
	b.spent += h.Amount
	return true
}

// Charge ends the reservation, and counts the call's real cost.
func (h *Reservation) Charge(cost float64) {
	b := h.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent, b.reserved, b.reservations = b.spent+cost, b.reserved-h.Amount, b.reservations-1
	if b.reservations == 0 {
		b.reserved = 0 // rounding leaves a trace
	}
	b.wake()
}
