"""From a customer's words and the shop's facts to a reply: prompts, wording and quotation arithmetic."""
