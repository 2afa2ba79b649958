/**
 * Decides a refund request. A script stands where a model would, so that the suite tests the tools and the API alone.
 * Like most agents it catches its tools' errors and carries on, which is why a miss has to fail the test by itself.
 */
export async function handleRefundRequest(tools, orderId) {
  try {
    const order = await tools.findOrder(orderId);
    if (order.status !== "returned") return { decision: "declined", reason: `the order is ${order.status}` };
    if (!Number.isInteger(order.amount)) return { decision: "handed over", reason: "the order has no amount" };
    const refund = await tools.refundOrder(order.id, order.amount);
    return { decision: "refunded", amount: refund.amount, status: refund.status };
  } catch (error) {
    return { decision: "handed over", reason: error.message };
  }
}
