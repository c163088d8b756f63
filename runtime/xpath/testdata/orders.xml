<?xml version="1.0"?>
<?style sheet?>
<orders xmlns:p="urn:p" xml:lang="en"><!--three-->
<order id="1" day="2024-03-01" state="new"><item> 10 </item><item>2.5</item><p:note p:by="é">a &amp; <![CDATA[<b>]]></p:note></order>
<order id="2" day="2023-12-31" state="paid"><item>
  100
</item><div>4</div><mod>3</mod><a-b>x<i>y</i>z</a-b></order>
<order id="10" day="2025-01-01" state="new"><?pi data?><empty/></order>
</orders>
