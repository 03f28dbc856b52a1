"""What a column's name suggests. Names only tip the balance: the values must agree."""

import re

_ENTITIES = (
    "account|applicant|borrower|buyer|client|cust|customer|device|driver|employee|family|guest|household|individual|"
    "member|participant|patient|person|player|respondent|student|subj|subject|subscriber|user|visitor"
)
_ENTITY = re.compile(rf"(.+ )?({_ENTITIES}) ?(id|uuid|guid|no|nr|num|number|code|key|name|ref|hash)|{_ENTITIES}|email")
_ID = re.compile(r"(.+ )?(id|uuid|guid|uid)|id .+|index|idx|row ?(names?|number|num|no|id)?|unnamed \d+")
_CODE = re.compile(
    r"(.+ )?(zip|zipcode|postcode|code|type|category|cat|region|state|country|county|district|department|dept|"
    r"branch|store|site|channel|segment|occupation|race|ethnicity|religion|colou?r|brand|sku)"
)
_AMOUNT = re.compile(r"\b(per|in|by|at|of|to|n|count|total)\b|^(num|number) ")
_CLASS = re.compile(r"(.+ )?(class|label|digit)")
_CLOCK = re.compile(
    r"(.+ )?(year|yr|month|week|day|hour|wave|visit|date|time|timestamp|period|age|recency|tenure)s?( .+)?"
)


def _words(name: str) -> str:
    """`customerID`, `Customer_Id` and `customer.id` are all `customer id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def names_entity(name: str) -> bool:
    """Someone or something that comes back, such as a customer."""
    return _words(name) == "id" or bool(_ENTITY.fullmatch(_words(name)))


def names_id(name: str) -> bool:
    return names_entity(name) or bool(_ID.fullmatch(_words(name)))


def names_code(name: str) -> bool:
    return bool(_CODE.fullmatch(_words(name))) and not _AMOUNT.search(_words(name))


def names_amount(name: str) -> bool:
    return names_clock(name) or bool(_AMOUNT.search(_words(name)))


def names_class(name: str) -> bool:
    return names_code(name) or bool(_CLASS.fullmatch(_words(name)))


def names_clock(name: str) -> bool:
    """A measure of time, which may run 1, 2, 3... without being a row number."""
    return bool(_CLOCK.fullmatch(_words(name)))
