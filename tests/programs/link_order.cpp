#include "link_order.hpp"

void increment_from_cpp(braid::Flow& flow, braid::Span<int> x) { flow.for_each(1, Increment{}, braid::inout(x)); }
