"""What a column's name suggests. A suggestion counts only where the values agree with it."""

import re

_ENTITIES = (
    "account|acct|article|basket|booking|card|case|client|cust|customer|emp|employee|invoice|item|member|"
    "order|part|patient|policy|product|receipt|record|reference|roll|row|s|sample|serial|sl|sr|stock|"
    "student|subject|ticket|transaction|user"
)
_ID = re.compile(
    rf"(^| )(id|uid|uuid|guid|identifier|sku|ssn|isbn|ean|upc|zip|zipcode|postcode|fips)( \d+| code)?$"
    rf"|^id |^({_ENTITIES}|phone|postal|post) ?(no|nr|num|number|code|key|ref|#)$"
    r"|^(#|no|nr|index|idx|row|rownames|phone|telephone|invoice|transaction|unnamed \d+|index level \d+)$"
    r"|^[a-z]+id$"
)
_ENDS_LIKE_ID = re.compile(
    r"(acid|[alpmr]aid|^aid|lipid|[^tdoe]oid|fluid|liquid|valid|grid|hybrid|solid|humid|rapid|covid|madrid"
    r"|pyramid|^(max|min|high|low|last)?bid|^mid|^kid|^lid|^arid|orchid|squid|david)$"
)
_CATEGORY = re.compile(
    r"(^| )(channel|region|type|class|category|cat|group|gender|sex|status|segment|cluster|label|code|race"
    r"|ethnicity|country|state|city|district|zone|branch|store|department|dept|brand|colou?r|species|origin"
    r"|occupation|marital|marriage|religion|language|site|batch|method|kind|variety|cultivar)$"
)
_DATE = re.compile(
    r"(^| )(date|datetime|timestamp|dt|dob|birthday|datum|fecha)( |$)|ed( at| on)$|^(joined|created)$"
)
_PAST = re.compile(
    r"birth|geb(urt|oorte)|naissance|nacimiento|nascimento|nascita"
    r"|(^| )(dob|d o b|born|bday|died|death)( |$)"
    r"|(^| )(hired?|joined|founded|registered|created|issued)( |$)"
)
_QUANTITY = re.compile(
    r"(^| )(quantity|qty|units|amount|net|change|diff|difference|delta|balance|margin)( |$)"
)
_PROPER_NAME = re.compile(r"(^| )(name|email|url|title)$")
_LABEL = re.compile(
    r"^((true|known|class) )?(labels?|class|target|species|diagnosis|outcome|ground truth|cluster)$"
)
_OUTCOME = re.compile(
    r"(^| )(churn(ed)?|attrit(ion|ed)|exited|retained|renewed|cancell?ed|default(ed)?|delinquent"
    r"|fraud(ulent)?|converted|conversion|respon(se|ded)|subscribed|purchased|surviv(ed|al)|died|dead"
    r"|death|mortality|readmi(tted|ssion)|relapsed?|dropout|failed|failure|success|outcome)( |$)"
)
_NUMERIC_OUTCOME = re.compile(r"(^| )(revenue|profit|c?ltv|clv|lifetime value|satisfaction|nps|outcome)$")
_AMOUNT = re.compile(
    r"(^| )(revenue|sales|spend|spent|turnover|profit|amount|amt|c?ltv|clv|lifetime value)( |$)"
)
_MONEY = re.compile(
    r"(^| )(amount|amt|price|cost|revenue|sales|payment|paid|fee|charge|gross|net|debit|credit)s?( |$)"
)
_RATIO = re.compile(
    r"(^| )(avg|average|mean|median|per|rate|ratio|share|pct|percent|margin|chng|change|score)( |$)"
)
_CUSTOMER = re.compile(r"(customer|cust|client) ?(id|no|nr|num|number|key|code)")
_WORD, _CAMEL_CASE_BOUNDARY = re.compile(r"[^\W_]+|#"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBERED = re.compile(r"([a-z]{0,2}|col|column|var|attr|attribute|feat|feature|dim|pixel|item)[ \d]*\d")


def normalize_name(name: str) -> str:
    """Return the name as lower-case words: "CustomerID" and "customer_id" both give "customer id"."""
    return " ".join(_WORD.findall(_CAMEL_CASE_BOUNDARY.sub(" ", name).lower())).removesuffix(" #") or name


def suggests_id(normalized_name: str) -> bool:
    return bool(_ID.search(normalized_name)) and not _ENDS_LIKE_ID.search(normalized_name)


def suggests_proper_names(normalized_name: str) -> bool:
    return bool(_PROPER_NAME.search(normalized_name))


def suggests_category(normalized_name: str) -> bool:
    return bool(_CATEGORY.search(normalized_name)) and not re.search(
        r"(^| )(per|of|in|by|n|num|count|total) ", normalized_name
    )


def suggests_date(normalized_name: str) -> bool:
    return bool(_DATE.search(normalized_name)) and not re.search(
        r"(^| )(to date|since|until|days)( |$)", normalized_name
    )


def suggests_quantity(normalized_name: str) -> bool:
    return bool(_QUANTITY.search(normalized_name))


def suggests_past(normalized_name: str) -> bool:
    return bool(_PAST.search(normalized_name))


def suggests_label(normalized_name: str) -> bool:
    return bool(_LABEL.search(normalized_name))


def suggests_outcome(normalized_name: str, is_number: bool = False) -> bool:
    return bool((_NUMERIC_OUTCOME if is_number else _OUTCOME).search(normalized_name))


def suggests_amount(normalized_name: str) -> bool:
    """Return whether the name marks a number whose total over rows means something."""
    return bool(_AMOUNT.search(normalized_name)) and not _RATIO.search(normalized_name)


def suggests_money(normalized_name: str) -> bool:
    return bool(_MONEY.search(normalized_name)) and not _RATIO.search(normalized_name)


def suggests_customer(normalized_name: str) -> bool:
    return bool(_CUSTOMER.fullmatch(normalized_name))


def is_numbered(normalized_name: str) -> bool:
    """Return whether the name only numbers a column of a matrix, as "x7" and "pixel 203" do."""
    return bool(_NUMBERED.fullmatch(normalized_name))
